//! The photon map's kd-tree on one thread, beside the `kiddo` crate's, whose answers it must match.

use std::hint::black_box;
use std::num::NonZero;

use abbe::build::{Registry, Setup};
use abbe::import::{self, Assets};
use abbe::integrator::probe;
use abbe::math::KdTree;
use abbe::render::Render;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use kiddo::{ImmutableKdTree, SquaredEuclidean};

const QUERIES: usize = 4096;

fn photons(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let assets = Assets::default();
    let scene = import::scene("tests/conformance/caustic.xml".as_ref(), &assets).unwrap();
    let setup = Setup::new(scene, &Registry::default(), &assets).unwrap();
    let mut group = criterion.benchmark_group("photons");
    group.sample_size(10);
    for paths in [1 << 13, 1 << 19] {
        let points = Render::new(&setup).with_job(|job| probe::photons(job, paths, false));
        let arrays: Vec<[f32; 3]> = points.iter().map(|&point| point.into()).collect();
        let ours = || KdTree::new(points.iter().map(|&point| point.into()).zip(0..), KdTree::LEAF_LEN);
        let theirs = || ImmutableKdTree::<f32, 3>::new_from_slice(&arrays).unwrap();
        let id = |name: &str| BenchmarkId::new(name, points.len());
        group.throughput(Throughput::Elements(points.len() as u64));
        group.bench_function(id("build/abbe"), |timer| timer.iter(ours));
        group.bench_function(id("build/kiddo"), |timer| timer.iter(theirs));

        // Queries lie on the surfaces, in no order, as the ends of gathering rays do.
        let centres = || (0..QUERIES).map(|index| points[index * 7919 % points.len()] + 1e-3);
        let (ours, theirs, mut found) = (ours(), theirs(), Vec::new());
        group.throughput(Throughput::Elements(QUERIES as u64));
        for k in [8, 32, 256] {
            let mut our_radii = || {
                let radius = |centre: glam::Vec3| {
                    ours.nearest(centre.into(), k, f32::INFINITY, &mut found);
                    f64::from(found[k - 1].distance_squared())
                };
                centres().map(radius).sum::<f64>()
            };
            let their_radii = || {
                let radius = |centre: glam::Vec3| {
                    let (centre, count) = (centre.to_array(), NonZero::new(k).unwrap());
                    f64::from(
                        theirs.query(&centre).nearest_n::<SquaredEuclidean<f32>>(count).execute()[k - 1]
                            .distance,
                    )
                };
                centres().map(radius).sum::<f64>()
            };
            assert!((our_radii() / their_radii() - 1.0).abs() < 1e-5);
            group.bench_function(id(&format!("nearest-{k}/abbe")), |timer| {
                timer.iter(|| black_box(our_radii()))
            });
            group.bench_function(id(&format!("nearest-{k}/kiddo")), |timer| timer.iter(their_radii));
        }
    }
}

criterion_group!(benches, photons);
criterion_main!(benches);
