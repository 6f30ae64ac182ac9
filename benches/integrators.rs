//! Samples per second of each integrator on every core, for the example scenes and a few settings.

use abbe::build::{Registry, Setup};
use abbe::config::scene::apply;
use abbe::import::{self, Assets};
use abbe::render::Render;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

const SETTINGS: [&str; 15] = [
    "sampler.type=independent",
    "sampler.type=stratified",
    "sampler.type=sobol",
    "transport.wavelengths=1",
    "integrator.light_selection=learnt",
    "integrator.type=light",
    "integrator.type=bdpt",
    "integrator.type=vpl",
    "integrator.type=photon",
    "integrator.type=sppm",
    "integrator.type=vcm",
    "integrator.type=suffix",
    "integrator.type=pssmlt",
    "integrator.type=mmlt",
    "integrator.type=mlt",
];

fn integrators(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("integrators");
    group.sample_size(10).throughput(Throughput::Elements(256 * 256 * 16));
    for (name, setting) in
        ["cornell", "materials"].into_iter().flat_map(|name| SETTINGS.map(|setting| (name, setting)))
    {
        let assets = Assets::default();
        let mut scene = import::scene(format!("configs/scenes/{name}.toml").as_ref(), &assets).unwrap();
        let overrides = ["film.resolution=[256, 256]", "sampler.spp=16", "sampler.type=independent", setting];
        apply(&mut scene, &overrides.map(|text| import::parse_override("benchmark", text).unwrap())).unwrap();
        let setup = Setup::new(scene, &Registry::default(), &assets).unwrap();
        assert_eq!(Render::new(&setup).run().unwrap().non_finite_pixels(), 0);
        group.bench_function(BenchmarkId::new(name, setting), |timer| {
            timer.iter(|| Render::new(&setup).run())
        });
    }
}

criterion_group!(benches, integrators);
criterion_main!(benches);
