"""Results as JUnit XML, with one <testsuite> for each build."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bot.comments.verdict import stack_lines
from bot.findings import SuiteRun

_TAGS = {"failed": "failure", "crashed": "error", "skipped": "skipped"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(runs: Sequence[SuiteRun]) -> str:
    root = Element("testsuites")
    for run in runs:
        counts = Counter(test.outcome for test in run.tests)
        suite = SubElement(
            root,
            "testsuite",
            name=f"{run.build or run.version} ({run.device})",
            tests=str(len(run.tests) + bool(run.error)),
            failures=str(counts["failed"]),
            errors=str(counts["crashed"] + bool(run.error)),
            skipped=str(counts["skipped"]),
            time=f"{sum(test.seconds for test in run.tests):.3f}",
        )
        if run.hardware:
            SubElement(SubElement(suite, "properties"), "property", name="hardware", value=run.hardware)
        for test in run.tests:
            name = test.id.removeprefix(f"{test.area}/")
            case = SubElement(suite, "testcase", classname=test.area, name=name, time=f"{test.seconds:.3f}")
            if test.outcome != "passed":
                detail = SubElement(case, _TAGS[test.outcome], message=test.reason or "")
                detail.text = "\n".join([*stack_lines(test.frames), test.output])
        if run.error:  # or a CI server would show a suite that never ran as green
            SubElement(
                SubElement(suite, "testcase", classname="suite", name="start"), "error", message=run.error
            )
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("", tostring(root, "unicode")) + "\n"
