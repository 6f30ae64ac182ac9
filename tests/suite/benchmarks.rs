//! Benchmarks as experiments. Their times are not judged, only what they count.

use crate::command::{abbe, said};
use crate::experiments::experiment;
use crate::support::{assert_near, folder, number, rows};

#[test]
fn a_traversal_benchmark_counts_each_kind_of_ray() {
    // The camera is in a closed box, with a lamp that nothing hides.
    let scene = b"film.resolution = [20, 10]\ncamera = { position = [0, 0, 0.5], look_at = [0, 0, 0] }
        shapes = [{ type = 'cube' }]\nlights = [{ type = 'point', intensity = 1 }]";
    let text = b"kind = 'traversal'\nscenes = ['box.toml']\nthreads = [2, 1]\nrepeats = 2\nspp = [3]";
    let folder = folder(&[("box.toml", scene), ("e.toml", text)]);
    assert!(
        said(abbe(folder.path(), "run e.toml -o out").success())
            .contains("million rays a second on 2 threads")
    );
    let results = rows(&folder.path().join("out/results.csv"));
    assert_eq!(results.len(), 2 * 2 * 3);
    for row in &results {
        let expected = [("primary", [600.0; 2]), ("diffuse", [2400.0; 2]), ("shadow", [2400.0, 0.0])];
        assert!(
            expected.contains(&(&row["ray_kind"], ["rays", "hits"].map(|key| number(row, key)))),
            "{row:?}"
        );
        assert_near(
            number(row, "mrays_per_s") * number(row, "seconds") * 1e6,
            number(row, "rays"),
            1e-6,
            "rate",
        );
        assert!(
            number(row, "triangles") == 12.0
                && number(row, "bytes") > 0.0
                && number(row, "build_seconds") > 0.0
        );
        assert!(number(row, "leaves_per_ray") >= number(row, "hits") / number(row, "rays"));
    }
    for row in rows(&folder.path().join("out/summary.csv")) {
        assert!(
            ["mrays_per_s_low", "mrays_per_s", "mrays_per_s_high"].map(|key| number(&row, key)).is_sorted()
        );
    }
    assert!(
        said(abbe(folder.path(), "verify out --sample 1").success())
            .contains("1 of 1 job gave the same bits")
    );
}

#[test]
fn a_throughput_benchmark_runs_on_each_number_of_threads() {
    let folder = experiment(
        "kind = 'throughput'\nthreads = [1, 3]\nrepeats = 2\nspp = [8]\nsweep.integrator.type = ['path', 'bdpt']",
    );
    assert!(said(abbe(folder.path(), "run e.toml -o out").success()).contains("the next best"));
    let results = rows(&folder.path().join("out/results.csv"));
    assert_eq!(results.iter().map(|row| &*row["threads"]).collect::<String>(), "11331133");
    for row in &results {
        assert_near(
            number(row, "msamples_per_s") * number(row, "seconds") * 1e6,
            24.0 * 24.0 * 8.0,
            1e-6,
            "samples",
        );
    }
    let image = |row: usize| std::fs::read(folder.path().join("out").join(&results[row]["image"])).unwrap();
    assert!(image(0) == image(2) && image(0) != image(1));
    assert!(folder.path().join("out/figures/01-floor-throughput.pdf").exists());
}
