//! Nothing is lost, done twice or stale, however an experiment is run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use abbe::build::Registry;
use abbe::experiment::{Experiment, Runner, Status, Store};
use abbe::import::Assets;
use assert_cmd::assert::OutputAssertExt;
use tempfile::TempDir;

use crate::command::{abbe, command, said};
use crate::experiments::{FLOOR, experiment};
use crate::support::{folder, rows};

const ABBE: &str = env!("CARGO_BIN_EXE_abbe");

/// Of 8 + 24 jobs.
pub const SWEEP: &str = "seeds = 4\nspp = [4, 64]\nsweep.integrator.type = ['naive', 'bdpt', 'mlt']\nfigures = [{ kind = 'convergence' }]";

/// Every file within a folder.
pub fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let within = |entry: std::io::Result<fs::DirEntry>| {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().into_string().unwrap())).unwrap();
        match path.is_dir() {
            true => {
                files(&path).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)).collect()
            }
            false => vec![(name, fs::read(path).unwrap())],
        }
    };
    folder.read_dir().unwrap().flat_map(within).collect()
}

/// Every image of two folders of results is the same, and so are the names of all their files.
pub fn assert_same_results(a: &Path, b: &Path) {
    let [a, b] = [a, b].map(|folder| {
        let mut files = files(folder);
        files.retain(|name, _| !name.contains("slurm/") && !name.ends_with(".program"));
        files.iter_mut().filter(|(name, _)| !name.ends_with(".exr")).for_each(|(_, bytes)| bytes.clear());
        files
    });
    assert_eq!(a.keys().collect::<Vec<_>>(), b.keys().collect::<Vec<_>>());
    assert!(a == b && a.keys().any(|name| name.starts_with("images/")));
}

fn run(folder: &TempDir, arguments: &str) -> String {
    said(abbe(folder.path(), arguments).success())
}

#[test]
fn shards_kills_and_two_runs_at_once_give_the_same_images() {
    let folder = experiment(SWEEP);
    let path = |name: &str| folder.path().join(name);
    let start = |arguments: &str| {
        command(ABBE.as_ref(), folder.path(), arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    run(&folder, "run e.toml -o whole");

    for shard in [3, 1, 2] {
        let printed = run(&folder, &format!("run e.toml -o shards --shard {shard}/3 --threads {shard}"));
        assert!(
            printed.contains("run, 0 found done")
                && !printed.contains(" 0 jobs")
                && !path("shards/report.html").exists()
        );
    }
    assert!(run(&folder, "run e.toml -o shards").contains("0 jobs run, 32 found done"));

    // Each is killed as soon as it has got further than the last.
    let progress = || {
        path("killed/store/jobs")
            .read_dir()
            .into_iter()
            .flatten()
            .map(|build| build.unwrap().path().read_dir().unwrap().count())
            .sum::<usize>()
    };
    for _ in 0..8 {
        let (before, mut child) = (progress(), start("run e.toml -o killed"));
        while progress() < before + 4 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    run(&folder, "run e.toml -o killed");

    let both = [start("run e.toml -o both"), start("run e.toml -o both")]
        .map(|child| said(child.wait_with_output().unwrap().assert().success()));
    let count = |text: &String| {
        text.lines()
            .find(|line| line.ends_with("found done"))
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse::<u32>()
            .unwrap()
    };
    assert_eq!(both.iter().map(count).sum::<u32>(), 32);

    ["shards", "killed", "both"].iter().for_each(|name| assert_same_results(&path("whole"), &path(name)));
}

#[test]
fn a_long_job_carries_on_from_its_checkpoint() {
    let folder = experiment("seeds = 1\nspp = [16384]\nreference.spp = 1");
    let (registry, assets) = (Registry::default(), Assets::default());
    let experiment = Experiment::read(&folder.path().join("e.toml"), false, &registry, &assets).unwrap();
    let (jobs, mut runner) = (experiment.jobs(), Runner::new(&experiment, &registry, &assets));
    let [whole, stopped] =
        ["whole", "stopped"].map(|name| Store::create(&folder.path().join(name), &experiment.plan).unwrap());
    runner.run(&jobs, &whole, &mut |_| ControlFlow::Continue(())).unwrap();

    let mut halfway = |status: Status| {
        if status.fraction > 0.4 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(runner.run(&jobs, &stopped, &mut halfway).unwrap_err().message().contains("interrupted"));
    let mut fractions = Vec::new();
    runner
        .run(&jobs, &stopped, &mut |status| {
            fractions.push(status.fraction);
            ControlFlow::Continue(())
        })
        .unwrap();
    assert!(fractions.iter().all(|&fraction| fraction == 0.0 || fraction > 0.5), "{fractions:?}");
    let image = |store: &Store| store.get(&experiment.plan, &jobs[1]).unwrap().record.image;
    assert_eq!(image(&whole), image(&stopped));
}

#[test]
fn only_jobs_whose_inputs_changed_are_done_again() {
    let scene = "film.resolution = [8, 8]\ncamera = { position = [0, 0, 3], look_at = [0, 0, 0] }\nlights = [{ type = 'constant', radiance = 'sky.csv' }]
        shapes = [{ type = 'mesh', file = 'a.obj', material = { type = 'diffuse', reflectance = { type = 'image', file = 't.png' } } },
        { type = 'mesh', file = 'b.obj' }]";
    let (a, b) = (b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", b"v 0 0 0\nv -1 0 0\nv 0 -1 0\nf 1 2 3\n");
    let plan = |more: &str| {
        format!(
            "scenes = ['floor.toml', 's.toml']\nspp = [1]\nreference.spp = 2\nfigures = [{{ kind = 'convergence' }}]\n{more}"
        )
    };
    let folder = folder(&[
        ("floor.toml", FLOOR),
        ("s.toml", scene.as_bytes()),
        ("a.obj", a),
        ("b.obj", b),
        ("sky.csv", b"360,1\n830,1\n"),
    ]);
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let assert_runs = |count: u32, why: &str| {
        let printed = run(&folder, "run e.toml -o out");
        assert!(printed.contains(&format!("\n{count} jobs run")), "{why}: {printed}");
        fs::read(folder.path().join("out/images/002-s-default-1spp.exr")).unwrap()
    };
    run(&folder, "render floor.toml -o t.png --spp 1");
    write("e.toml", plan("seeds = 2").as_bytes());
    let first = assert_runs(8, "at first");
    write("s.toml", format!("# A comment\n{scene}").as_bytes());
    write("e.toml", plan("seeds = 3\ntitle = 'Another'").as_bytes());
    assert_runs(2, "a seed more");

    write("a.obj", b);
    write("b.obj", a);
    assert!(run(&folder, "status out").contains("a.obj, b.obj changed"));
    assert!(said(abbe(folder.path(), "verify out").code(1)).contains("a.obj, b.obj changed"));
    assert_ne!(first, assert_runs(5, "the meshes trade places"));
    write("a.obj", a);
    write("b.obj", b);
    assert_eq!(first, assert_runs(0, "and back"));
    run(&folder, "render floor.toml -o t.png --spp 2");
    assert_runs(5, "another texture");
    write("sky.csv", b"360,1\n830,2\n");
    assert_runs(5, "another spectrum");

    assert!(run(&folder, "status out").contains("abbe prune"));
    let notes = folder
        .path()
        .join("out")
        .join(&rows(&folder.path().join("out/results.csv"))[0]["image"])
        .with_file_name("notes.json");
    fs::write(&notes, "mine").unwrap();
    assert!(run(&folder, "prune out").contains("30 files") && run(&folder, "prune out").contains("30 files"));
    run(&folder, "prune out --yes");
    assert_runs(0, "after pruning");
    assert_eq!(files(&folder.path().join("out/store/jobs")).len(), 2 * 10 + 1);
}

#[test]
fn another_build_does_all_again_but_a_pinned_reference() {
    let folder = experiment("seeds = 2\nspp = [1]\nreference = { spp = 3, pin = true }");
    // A program that this process wrote could not be run while another thread's child has it open.
    let other = folder.path().join("other");
    std::process::Command::new("sh")
        .args(["-c", r#"cp "$0" "$1" && echo >> "$1""#, ABBE])
        .arg(&other)
        .assert()
        .success();
    let run_other = |arguments| said(command(&other, folder.path(), arguments).assert().success());
    assert!(run(&folder, "run e.toml -o out").contains("5 jobs run"));
    assert!(run_other("verify out").contains("5 of 5 jobs gave the same bits\nmade by abbe"));
    let printed = run_other("run e.toml -o out");
    assert!(
        printed.contains("2 jobs run, 3 found done") && printed.contains("is pinned, and was made by abbe"),
        "{printed}"
    );
    File::options()
        .append(true)
        .open(folder.path().join("floor.toml"))
        .unwrap()
        .write_all(b"\nfilm.filter = 'tent'")
        .unwrap();
    assert!(run_other("run e.toml -o out").contains("5 jobs run"));
}

#[test]
fn verify_replays_timed_runs_and_notices_other_bits() {
    let text = "seeds = 1\nseconds = [0.05]\nreference.spp = 2\nsweep.integrator.type = ['path', 'vcm', 'mlt']\nset.sampler.type = 'stratified'";
    let folder = experiment(text);
    run(&folder, "run e.toml -o out");
    // The experiment moves with its results.
    let moved = tempfile::tempdir().unwrap();
    fs::rename(folder.path(), moved.path().join("there")).unwrap();
    let there = moved.path().join("there");
    assert!(said(abbe(moved.path(), "verify there/out --threads 3").success()).contains("5 of 5 jobs"));

    let record =
        there.join("out").join(&rows(&there.join("out/results.csv"))[1]["image"]).with_extension("json");
    fs::write(&record, fs::read_to_string(&record).unwrap().replace(r#""pixels":""#, r#""pixels":"0"#))
        .unwrap();
    fs::write(there.join("out/summary.csv"), "better").unwrap();
    let error = said(abbe(&there, "verify out").code(1));
    assert!(
        error.contains("4 of 5")
            && error.contains("floor.toml: vcm, 0.05s, seed 1")
            && error.contains("summary.csv: changed"),
        "{error}"
    );
}

#[test]
fn damaged_results_are_done_again() {
    let folder = experiment("seeds = 3\nspp = [1]");
    ["whole", "out"].iter().for_each(|name| _ = run(&folder, &format!("run e.toml -o {name}")));
    let out = folder.path().join("out");
    let images: Vec<_> = rows(&out.join("results.csv")).iter().map(|row| out.join(&row["image"])).collect();
    fs::copy(&images[2], &images[0]).unwrap();
    fs::write(images[1].with_extension("json"), "").unwrap();
    fs::remove_file(out.join("images/001-floor-reference.exr")).unwrap();
    assert!(run(&folder, "run e.toml -o out").contains("2 jobs run"));
    assert_same_results(&folder.path().join("whole"), &out);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_loses_nothing() {
    let folder = experiment(SWEEP);
    run(&folder, "run e.toml -o whole");
    // In blocks of 512 bytes: the first is too small for the layers of `mlt`, and the second for the page.
    for limit in ["20", "60"] {
        let limited = r#"trap '' XFSZ; ulimit -f "$1"; exec "$0" run e.toml -o out"#;
        let error =
            said(command("sh".as_ref(), folder.path(), "-c").args([limited, ABBE, limit]).assert().code(1));
        assert!(error.contains("cannot write"), "{error}");
    }
    assert!(run(&folder, "run e.toml -o out").contains("0 jobs run"));
    assert_same_results(&folder.path().join("whole"), &folder.path().join("out"));
}

#[test]
fn a_users_files_are_never_replaced_or_deleted() {
    let folder = experiment("spp = [1, 2]\nseeds = 1");
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("images")).unwrap();
    ["report.html", "images/mine.exr"].iter().for_each(|name| fs::write(path(name), "mine").unwrap());
    assert!(
        said(abbe(folder.path(), "run e.toml -o .").code(1)).contains("report.html: abbe did not write this")
    );
    fs::rename(path("report.html"), path("mine.html")).unwrap();
    run(&folder, "run e.toml -o .");

    // Neither of these images is in the next plan, and the user has changed one.
    fs::write(path("images/001-floor-default-1spp.exr"), "mine").unwrap();
    fs::write(path("e.toml"), "scenes = ['floor.toml']\nspp = [3]\nseeds = 1").unwrap();
    run(&folder, "run e.toml -o .");
    assert!(!path("images/001-floor-default-2spp.exr").exists());
    fs::write(path("images/001-floor-default-3spp.exr"), "mine").unwrap();
    abbe(folder.path(), "report .").code(1);
    assert_eq!(files(folder.path()).values().filter(|bytes| *bytes == b"mine").count(), 4);

    fs::create_dir_all(path("other/store")).unwrap();
    for (name, complaint) in [("mine", "did not write"), ("abbe-store-2", "a later version")] {
        fs::write(path("other/store").join(name), "").unwrap();
        assert!(said(abbe(folder.path(), "run e.toml -o other").code(1)).contains(complaint));
    }
}

#[test]
fn an_earlier_image_that_the_experiment_now_reads_is_kept() {
    let folder = experiment("seeds = 1\nspp = [1]");
    run(&folder, "run e.toml -o out");
    let image = "out/images/001-floor-default-1spp.exr";
    let text = format!(
        "scenes = ['floor.toml']\nseeds = 1\nexternal = [{{ name = 'old', files = ['{image}'], seconds = 1 }}]"
    );
    let before = fs::read(folder.path().join(image)).unwrap();
    for (more, code) in [("spp = [1]\nset.film.filter = 'box'", 1), ("spp = [2]", 0)] {
        fs::write(folder.path().join("e.toml"), format!("{text}\n{more}")).unwrap();
        abbe(folder.path(), "run e.toml -o out").code(code);
        assert_eq!(fs::read(folder.path().join(image)).unwrap(), before);
    }
}

#[test]
fn each_shard_has_every_variant() {
    let folder =
        experiment("seeds = 4\nspp = [2]\nreference.spp = 1\nsweep.sampler.type = ['independent', 'sobol']");
    for shard in 1..=4 {
        let listing = run(&folder, &format!("run e.toml --dry-run --shard {shard}/4"));
        assert!(listing.contains("independent") && listing.contains("sobol"), "{listing}");
    }
}

#[test]
fn a_timed_run_waits_until_it_has_the_cores_alone() {
    let folder = experiment("seeds = 1\nseconds = [0.01]\nreference.spp = 2");
    let other = File::create(folder.path().join("abbe-cores.lock")).unwrap();
    other.lock_shared().unwrap();
    let mut waiter = command(ABBE.as_ref(), folder.path(), "run e.toml -o out");
    let mut child =
        waiter.env("TMPDIR", folder.path()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(child.stderr.as_mut().unwrap()), &mut line)
        .unwrap();
    assert!(line.contains("waiting for another abbe"), "{line}");
    assert!(run(&folder, "status out").contains("2 of 3 jobs done"));
    other.unlock().unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
}
