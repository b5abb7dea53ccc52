"""The three settings of the paper's experiments (Wu et al., section 4.1).

The paper gives no gradient bound or loss bound, so both are 1 here. It states Adult's step size
for SGD only.
"""

from collections.abc import Mapping

PRESETS: Mapping[str, Mapping[str, str]] = {
    name: {
        "dataset_size": dataset_size,
        "batch_size": batch_size,
        "epochs": epochs,
        "step_size": step_size,
        "halve_every": halve_every,
        "gradient_bound": "1",
    }
    for name, dataset_size, batch_size, epochs, step_size, halve_every in (
        ("german-credit", "400", "32", "30", "1e-3", "5"),
        ("adult", "22792", "64", "100", "0.1", "20"),
        ("idc", "39952", "128", "100", "1e-4", "20"),
    )
}
