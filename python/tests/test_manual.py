"""The manual's examples."""

import re

import numpy as np
import pytest


@pytest.mark.filterwarnings("ignore::mocap_retarget.RetargetWarning")
def test_the_examples_run_in_order(root, joints):
    examples = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) > 3
    np.save("joints.npy", joints)
    names = {}
    for example in examples:
        exec(example, names)
