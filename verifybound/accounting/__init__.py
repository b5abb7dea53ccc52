"""`epsilon`, `delta`, `calibrate`, `risk` and `rdp`: each reads a run and steers the core.

`recipe` reads a command's `options` into `stages.Training`, through `run`, `event_data`,
`run_file`, `stage_file` and `dp_event`. `bounding` joins the core's two ends, and `certificate`
replays them.

`refine`, `grids`, `grouping`, `one_step`, `orders`, `own_pair` and `schedule_sums` only propose:
resolutions, arithmetic, groups, tests, Rényi orders and cells. `reference` has mpmath's
uncertified values.
"""
