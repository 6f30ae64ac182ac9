//! Building a BVH, and tracing coherent and incoherent rays through it on one thread.

use std::sync::Arc;

use abbe::accel::{Bvh, Hits, RayBatch};
use abbe::geometry::{Geometry, Mesh, NONE};
use abbe::math::{Frame, Ray, Vector, warp};
use abbe::simd::{Float, LANES, Mask, Uint};
use abbe::testing::Random;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use glam::Vec3;

const IMAGE_SIDE: u32 = 256;

/// Hills over the square from −1 to 1, in 2 × side² triangles.
fn terrain(side: u32) -> Arc<Geometry> {
    let mut mesh = Mesh::default();
    for (row, column) in (0..=side).flat_map(|row| (0..=side).map(move |column| (row, column))) {
        let [x, y] = [column, row].map(|i| 2.0 * i as f32 / side as f32 - 1.0);
        let wave = |frequency: f32| libm::sinf(frequency * x) * libm::cosf(frequency * y) / frequency;
        mesh.positions.push(Vec3::new(x, y, wave(7.0) + wave(23.0) + wave(71.0)));
        let corner = row * (side + 1) + column;
        if row < side && column < side {
            mesh.triangles.extend([
                [corner, corner + 1, corner + side + 2],
                [corner, corner + side + 2, corner + side + 1],
            ]);
        }
    }
    let mut geometry = Geometry::default();
    geometry.add_mesh(&mesh, 0);
    Arc::new(geometry)
}

/// A view from above in tiles of 16 × 16 pixels, each in tiles of 4 × 4. Every ray hits.
fn camera_rays() -> RayBatch {
    let mut rays = RayBatch::default();
    for first in (0..IMAGE_SIDE * IMAGE_SIDE).step_by(LANES) {
        let i = Uint::lane_index() + first;
        let (x, y) = (i & 3 | i >> 2 & 12 | i >> 4 & 240, i >> 2 & 3 | i >> 4 & 12 | i >> 8 & 240);
        let [x, y] = [x, y].map(|pixel| (pixel.to_float() / IMAGE_SIDE as f32 - 0.5) * 0.5);
        rays.push(Mask::ALL, &Ray::new(Vector::new(0.0, 0.0, 3.0), Vector::new(x, y, -1.0)));
    }
    rays
}

/// A cosine-weighted bounce from each hit.
fn bounces(bvh: &Bvh, rays: &RayBatch, hits: &Hits) -> RayBatch {
    let (mut random, mut bounces) = (Random::new(1), RayBatch::default());
    for first in (0..rays.len()).step_by(LANES) {
        let hit = hits.gather(Uint::lane_index() + first as u32);
        let anchor = bvh.geometry().surface(&rays.load(first), &hit, Mask::ALL).anchor;
        let direction = Frame::around(anchor.normal).to_world(warp::cosine_hemisphere(random.draw()));
        bounces.push(Mask::ALL, &Ray { t_max: Float::splat(2.0), ..anchor.ray(direction) });
    }
    bounces
}

fn traversal(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("traversal");
    group.sample_size(10);
    for side in [70, 700] {
        let (geometry, triangles) = (terrain(side), 2 * side * side);
        group.throughput(Throughput::Elements(triangles.into()));
        group.bench_function(BenchmarkId::new("build", triangles), |timer| {
            timer.iter(|| Bvh::new(geometry.clone()))
        });

        let (bvh, primary) = (Bvh::new(geometry), camera_rays());
        let (mut tracer, mut hits, mut blocked) = (bvh.tracer(), Hits::default(), Vec::new());
        tracer.closest(&primary, &mut hits);
        assert!(!hits.primitive.contains(&NONE), "a camera ray slipped through the terrain");
        let diffuse = bounces(&bvh, &primary, &hits);
        tracer.closest(&diffuse, &mut hits);
        tracer.any(&diffuse, &mut blocked);
        assert!(
            blocked.iter().zip(&hits.primitive).all(|(&blocked, &primitive)| blocked == (primitive != NONE))
        );

        group.throughput(Throughput::Elements(primary.len() as u64));
        group.bench_function(BenchmarkId::new("primary", triangles), |timer| {
            timer.iter(|| tracer.closest(&primary, &mut hits))
        });
        group.bench_function(BenchmarkId::new("diffuse", triangles), |timer| {
            timer.iter(|| tracer.closest(&diffuse, &mut hits))
        });
        group.bench_function(BenchmarkId::new("shadow", triangles), |timer| {
            timer.iter(|| tracer.any(&diffuse, &mut blocked))
        });
    }
}

criterion_group!(benches, traversal);
criterion_main!(benches);
