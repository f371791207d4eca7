target_sources(fedling_fedling PRIVATE
  air.cpp central.cpp classroom.cpp compare.cpp comparison.cpp data_survey.cpp draft_job.cpp
  eavesdropper.cpp energy.cpp privacy.cpp radio.cpp radio_link.cpp simulate.cpp swarm_desks.cpp
  swarm_lines.cpp swarm_monitor.cpp swarm_page.cpp sweep.cpp sweep_data.cpp sweep_directory.cpp
  sweep_grid.cpp sweep_report.cpp value_finder.cpp)

fedling_embed(fedling_fedling
  swarm_html swarm_page/index.html
  swarm_css swarm_page/swarm.css
  swarm_js swarm_page/swarm.js
  swarm_dom_js swarm_page/dom.js
  swarm_microbit_js swarm_page/microbit.js
  swarm_network_js swarm_page/network.js
  swarm_words_js swarm_page/words.js)
