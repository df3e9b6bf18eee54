import pytest

from sotlab.config.early_checks import check_shared
from sotlab.config.job import Job
from sotlab.core.errors import SotlabError


@pytest.mark.parametrize("setting", ["data=vid data.root=on-the-nodes", "checkpoint=on-the-nodes"])
def test_files_are_left_to_the_jobs_of_a_launcher(setting):
    job = Job.of_command(setting.split())
    check_shared(job, ["seed"], runs_here=False)
    with pytest.raises(SotlabError, match="on-the-nodes"):
        check_shared(job, ["seed"], runs_here=True)


def test_a_value_that_follows_a_swept_one_is_left_to_each_job():
    job = Job.of_command(["+n=2", "+m=${n}", "tracker.scales=${m}"])
    check_shared(job, ["n"], runs_here=True)
    with pytest.raises(SotlabError, match="must be odd"):
        check_shared(job, ["seed"], runs_here=True)
