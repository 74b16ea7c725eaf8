"""One decision tree, which can be read as rules."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier


class RuleTree(DecisionTreeClassifier):  # type: ignore[misc]
    """scikit-learn's decision tree. Its own text form does not say where missing values go."""

    def rules(self, columns: Sequence[str], classes: Sequence[str], incomplete: Sequence[str]) -> str:
        """The tree as nested conditions. `incomplete` names the columns that can be missing."""
        tree, lines = self.tree_, []
        pending: list[tuple[int, int, str]] = [(0, -1, "always")]
        while pending:
            node, depth, condition = pending.pop()
            line = f"{'    ' * max(depth, 0)}{condition}:"
            if tree.children_left[node] < 0:
                lines.append(f"{line} {self._leaf(node, classes)}")
                continue
            lines += [line] * (depth >= 0)
            feature, threshold = tree.feature[node], tree.threshold[node]
            name, goes_left = columns[feature], bool(tree.missing_go_to_left[node])
            if np.isinf(threshold):
                test = f"exists({name})"
            else:
                test = f"{name} <= {threshold:.6g}" + " or is missing" * (goes_left and name in incomplete)
            pending.append((tree.children_right[node], depth + 1, "else"))
            pending.append((tree.children_left[node], depth + 1, f"if {test}"))
        return "\n".join(lines)

    def _leaf(self, node: int, classes: Sequence[str]) -> str:
        shares = {classes[int(c)]: p for c, p in zip(self.classes_, self.tree_.value[node, 0], strict=True)}
        shown = ["signal"] if list(classes) == ["background", "signal"] else shares
        listed = ", ".join(f"{name} {shares[name]:.3f}" for name in shown)
        return f"{listed} ({self.tree_.n_node_samples[node]:,} events)"
