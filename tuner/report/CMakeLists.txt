cltune_module(report
  SOURCES cause.cpp columns.cpp dataset.cpp failures.cpp page.cpp
  USES cltune_db cltune_lookup)

# The page's scripts share one scope, and run in this order.
set(scripts dom.js format.js model.js query.js analysis.js chart.js commands.js winner.js heatmap.js importance.js
            spread.js progress.js comparison.js timeline.js failures.js table.js code.js main.js)
list(TRANSFORM scripts PREPEND web/)
foreach(file web/page.html web/page.css web/charts.css ${scripts})
  cltune_embed(cltune_report ${file})
endforeach()
list(TRANSFORM scripts REPLACE ".+" "#include \"\\0.inc\"\n")
list(JOIN scripts "" includes)
file(CONFIGURE OUTPUT embedded/scripts.inc CONTENT "@includes@" @ONLY)
