target_sources(fedling_fedling PRIVATE
  mistakes.cpp page.cpp run_history.cpp run_report.cpp web_server.cpp)
fedling_embed(fedling_fedling page_html web/page.html page_css web/page.css page_js web/page.js)
fedling_embed(fedling_fedling chart_js ${FEDLING_CHART_JS})
# It answers a few requests a second, and optimising Beast takes long.
set_source_files_properties(web_server.cpp TARGET_DIRECTORY fedling_fedling
  PROPERTIES COMPILE_OPTIONS -Og)
