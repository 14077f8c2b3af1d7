target_sources(belay_cli PRIVATE
  baseline.c cells.c cells_file.c command.c compare.c page.c reports.c runner.c shell.c source.c
  text.c verdict.c)
