"""`epsilon`, `delta`, `calibrate`, `risk` and `rdp`: each reads a run and steers the core.

`recipe` reads a command's `options` into `stages.Training`, through `run`, `event_data`,
`run_file`, `stage_file` and `dp_event`. `bounding` joins the core's two ends, and `certificate`
replays them.

`refine`, `grids`, `grouping`, `one_step`, `orders` and `own_pair` only propose: resolutions,
arithmetic, groups, tests, Rényi orders and cells. `schedule_sums` picks which of the core's sums of
a schedule to hand on, so it is trusted. `reference` has mpmath's uncertified values.
"""
