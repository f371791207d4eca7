target_sources(fedling_fedling PRIVATE simulate.cpp)

target_sources(fedling_fedling PRIVATE
  classroom.cpp swarm_desks.cpp swarm_lines.cpp swarm_monitor.cpp swarm_page.cpp)
fedling_embed(fedling_fedling
  swarm_html swarm_page/index.html
  swarm_css swarm_page/swarm.css
  swarm_js swarm_page/swarm.js
  swarm_dom_js swarm_page/dom.js
  swarm_microbit_js swarm_page/microbit.js
  swarm_network_js swarm_page/network.js
  swarm_words_js swarm_page/words.js)
target_sources(fedling_fedling PRIVATE
  data_survey.cpp draft_job.cpp
  sweep.cpp sweep_data.cpp sweep_directory.cpp sweep_grid.cpp sweep_report.cpp)
target_sources(fedling_fedling PRIVATE
  air.cpp central.cpp compare.cpp comparison.cpp eavesdropper.cpp energy.cpp privacy.cpp radio.cpp
  radio_link.cpp value_finder.cpp)
