//! `--slurm`, with a stand-in for `sbatch` that runs each job at once.
#![cfg(unix)]

use assert_cmd::assert::OutputAssertExt;

use crate::command::{abbe, command, said};
use crate::experiments::FLOOR;
use crate::reruns::{SWEEP, assert_same_results};
use crate::support::{folder, repository};

#[test]
fn failed_tasks_are_submitted_again_and_names_stay_text() {
    let text = format!(
        "scenes = ['floor.toml']\n{SWEEP}\n[slurm]\ntasks = 3\ncpus = 2\ntime = 5\npartition = '$(touch x)'"
    );
    let (file, out) = ("$(touch x)'.toml", "`touch x` \"%j\"\n");
    let folder = folder(&[("floor.toml", FLOOR), (file, text.as_bytes()), ("e.toml", text.as_bytes())]);
    let submit = |failing: &str| {
        let path = format!("{}:{}", repository("tests/slurm").display(), std::env::var("PATH").unwrap());
        let mut command = command(env!("CARGO_BIN_EXE_abbe").as_ref(), folder.path(), "run --slurm -o");
        said(command.args([out, file]).env("PATH", path).env("FAILING_TASK", failing).assert().success())
    };
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(submit("2").contains("Submitted job 7, of 3 tasks"));
    assert!(
        submit("").contains("of 1 task,")
            && read(&format!("{out}/manifest.json")).contains(r#""missing_jobs": 0"#)
    );
    assert!(submit("").contains("0 jobs run"));

    let options = read("sbatch.log");
    let expected = [
        "--array=1,2,3",
        "--array=2",
        "--dependency=afterany:7",
        "--partition=$(touch x)",
        "--time=5",
        "--cpus-per-task=2",
    ];
    assert!(expected.iter().all(|option| options.lines().any(|line| line == *option)), "{options}");
    assert!(options.contains("\"%%j\""), "a log's path is a pattern");
    assert!(!crate::reruns::files(folder.path()).keys().any(|name| name == "x" || name.ends_with("/x")));
    abbe(folder.path(), "run e.toml -o whole").success();
    assert_same_results(&folder.path().join("whole"), &folder.path().join(out));
}
