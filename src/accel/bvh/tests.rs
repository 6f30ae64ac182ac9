use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::Bvh;
use super::layout::{Link, Target};
use super::packet::Packet;
use super::run::Run;
use super::shortcut::{GROUP, Shortcut};
use crate::accel::{Hits, RayBatch, Steps};
use crate::geometry::{FIRST_QUADRIC, Geometry, Mesh, NONE, Quadric, QuadricKind};
use crate::math::{Affine, Ray, Vector, warp};
use crate::simd::{Float, LANES, Mask, Uint};
use crate::testing::Random;

fn point(random: &mut Random) -> Vector {
    let [x, y, z] = random.draw().map(|u| u.mul_sub(2.0, 1.0));
    Vector::new(x, y, z)
}

fn batch(count: usize, mut ray: impl FnMut(usize) -> Ray) -> RayBatch {
    let mut batch = RayBatch::default();
    (0..count).step_by(LANES).for_each(|first| batch.push(Mask::first(count - first), &ray(first)));
    batch
}

fn of_mesh(mesh: &Mesh) -> Bvh {
    let mut geometry = Geometry::default();
    geometry.add_mesh(mesh, 0);
    Bvh::new(Arc::new(geometry))
}

/// The closest hits, having checked that any-hit agrees.
fn trace(bvh: &Bvh, rays: &RayBatch) -> Hits {
    let (mut tracer, mut hits, mut blocked) = (bvh.tracer(), Hits::default(), Vec::new());
    tracer.closest(rays, &mut hits);
    tracer.any(rays, &mut blocked);
    assert_eq!(blocked.len(), hits.primitive.len());
    let differing = (0..blocked.len()).find(|&i| blocked[i] != (hits.primitive[i] != NONE));
    assert_eq!(differing.map(|i| (i, blocked[i], hits.t[i])), None);
    hits
}

/// Small triangles and long slivers, which call for spatial splits.
fn soup(count: u32) -> Mesh {
    let (mut random, mut mesh) = (Random::new(1), Mesh::default());
    for i in 0..count {
        let [a, b, c] = [(); 3].map(|()| point(&mut random).lane(0));
        mesh.positions.extend([a, a + b * if i % 10 == 0 { 2.0 } else { 0.1 }, a + c * 0.1]);
        mesh.triangles.push([3 * i, 3 * i + 1, 3 * i + 2]);
    }
    mesh
}

/// A closed, bumpy ball.
fn ball(rings: u32, to_world: DAffine3) -> Mesh {
    let (mut random, mut mesh) = (Random::new(2), Mesh::default());
    let vertex =
        |ring: u32, segment: u32| ring * rings + if ring.is_multiple_of(rings) { 0 } else { segment % rings };
    for (ring, segment) in (0..=rings).flat_map(|ring| (0..rings).map(move |segment| (ring, segment))) {
        let direction = warp::sphere([ring, segment].map(|i| Float::splat(i as f32 / rings as f32))).lane(0);
        mesh.positions.push(direction * (1.0 + 0.01 * point(&mut random).x[0]));
        if ring < rings {
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| vertex(ring + i, segment + j));
            mesh.triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    mesh.transform(to_world);
    mesh
}

/// Möller and Trumbore's test in double precision, against every triangle.
fn brute_force(mesh: &Mesh, ray: &Ray) -> Option<(f64, u32)> {
    let (origin, direction) = (ray.origin.lane(0).as_dvec3(), ray.direction.lane(0).as_dvec3());
    let hit = |(number, corners): (usize, &[u32; 3])| {
        let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize].as_dvec3());
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t > ray.t_min[0].into() && t <= ray.t_max[0].into())
            .then_some((t, number as u32))
    };
    mesh.triangles.iter().enumerate().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0))
}

#[test]
fn hits_match_brute_force() {
    for triangles in [1, 7, 100, 3000] {
        let (mesh, mut random) = (soup(triangles), Random::new(3));
        let rays = batch(2501, |first| {
            let ([near, length], mut direction) = (random.draw(), point(&mut random));
            if first % 5 == 0 {
                (direction.x, direction.z) = (Float::ZERO, -Float::ZERO);
            }
            Ray {
                origin: point(&mut random),
                direction,
                t_min: near * 0.3,
                t_max: length.lt(0.8).select(length * 3.0, f32::INFINITY.into()),
            }
        });
        let hits = trace(&of_mesh(&mesh), &rays);
        for i in 0..rays.len() {
            let (t, primitive) =
                brute_force(&mesh, &rays.load(i)).unwrap_or((rays.load(i).t_max[0].into(), NONE));
            assert_eq!(hits.primitive[i], primitive, "ray {i} among {triangles} triangles");
            assert!(f64::from(hits.t[i]) == t || (f64::from(hits.t[i]) - t).abs() < 1e-3 * t, "ray {i}");
        }
    }
}

#[test]
fn no_ray_aimed_at_an_edge_or_vertex_escapes_a_closed_mesh() {
    for (scale, shift) in [(1.0, 0.0), (1e-3, 0.0), (1e3, 0.0), (1.0, 300.0)] {
        let mesh = ball(
            40,
            DAffine3::from_scale_rotation_translation(
                DVec3::splat(scale),
                DQuat::IDENTITY,
                DVec3::splat(shift),
            ),
        );
        let mut random = Random::new(4);
        let rays = batch(250_000, |first| {
            let ([which, along], origin) = (
                random.draw(),
                point(&mut random) * (0.3 * scale as f32) + Vector::splat(Vec3::splat(shift as f32)),
            );
            let target = Vector::from_fn(|lane| {
                let corners = mesh.triangles[(which[lane] * mesh.triangles.len() as f32) as usize];
                let [a, b] = [first, first + 1].map(|i| mesh.positions[corners[i % 3] as usize]);
                if lane % 2 == 0 { a } else { a.lerp(b, along[lane]) }
            });
            Ray::new(origin, target - origin)
        });
        assert!(!trace(&of_mesh(&mesh), &rays).primitive.contains(&NONE), "scale {scale}, shift {shift}");
    }
}

/// A soup, two quadrics, and instances of a ball with a disk.
fn assortment(to_world: DAffine3) -> Bvh {
    let (mut geometry, mut mesh) = (Geometry::default(), soup(2000));
    mesh.transform(to_world);
    geometry.add_mesh(&mesh, 0);
    let at = |x: f64, size: DVec3| {
        to_world * DAffine3::from_scale_rotation_translation(size, DQuat::from_rotation_y(x), DVec3::X * x)
    };
    geometry.add_quadric(Quadric::new(QuadricKind::Sphere, at(0.5, DVec3::new(0.2, 0.3, 0.1)), false, 1));
    geometry.add_quadric(Quadric::new(QuadricKind::Cylinder, at(-0.4, DVec3::splat(0.2)), false, 2));
    let group = geometry.begin_group();
    geometry.add_mesh(&ball(20, DAffine3::IDENTITY), 3);
    geometry.add_quadric(Quadric::new(QuadricKind::Disk, DAffine3::from_scale(DVec3::splat(2.0)), false, 4));
    [-0.9, 0.05, 0.8]
        .into_iter()
        .for_each(|x| geometry.add_instance(group, at(x, DVec3::new(0.1, 0.2, 0.15))));
    Bvh::new(Arc::new(geometry))
}

#[test]
fn packets_give_the_bits_of_the_stream() {
    let (bvh, mut random) = (assortment(DAffine3::IDENTITY), Random::new(5));
    let mut packets = RayBatch::default();
    for packet in 0..400 {
        let [origin, target] = [if packet % 2 == 0 { 1.0 } else { 30.0 }, 1.0]
            .map(|reach| Vector::splat(point(&mut random).lane(0) * reach));
        for first in (0..256).step_by(LANES) {
            let tile = Vector::new((first / 16 % 4) as f32, (first / 64) as f32, 0.0);
            let direction = (point(&mut random) + tile) * 0.01 + (target - origin).normalized();
            packets
                .push(Mask::ALL, &Ray { t_min: random.draw::<1>()[0] * 0.1, ..Ray::new(origin, direction) });
        }
    }
    let is_packet = |i: &usize| Packet::new(&bvh).accepts(Run::at(&packets, 256 * i, 256));
    assert!((0..400).filter(is_packet).count() > 300);
    assert_order_does_not_matter(&bvh, &packets);
}

fn has_shortcut(bvh: &Bvh, rays: &RayBatch, group: usize) -> bool {
    Shortcut::new().find(bvh.arena.view(), bvh.roots[0], Run::at(rays, GROUP * group, GROUP), 0).is_some()
}

#[test]
fn shortcuts_give_the_bits_of_the_whole_descent() {
    let (bvh, mut random, mut rays) = (assortment(DAffine3::IDENTITY), Random::new(8), RayBatch::default());
    for group in 0..3200 {
        let [origin, heading] = [(); 2].map(|()| Vector::splat(point(&mut random).lane(0)));
        let (scatter, spread) = ([1e-4, 0.02][group % 2], [0.01, 0.3, 9.0][group % 3]);
        for _ in 0..GROUP / LANES {
            let ray = Ray::new(point(&mut random) * scatter + origin, point(&mut random) * spread + heading);
            rays.push(Mask::ALL, &Ray { t_max: random.draw::<1>()[0] * 2.0, ..ray });
        }
    }
    assert!((0..3200).filter(|&group| has_shortcut(&bvh, &rays, group)).count() > 2000);
    assert_order_does_not_matter(&bvh, &rays);
}

#[test]
fn later_rays_are_traced_when_every_shortcut_comes_to_nothing() {
    let (mesh, origin) = (ball(40, DAffine3::IDENTITY), Vector::new(0.55, 0.5, 0.45));
    let reach = |first: usize| Float::splat(if first < 800 { 1e-3 } else { 9.0 });
    let scattered =
        |first: usize| origin + Vector::new(Uint::lane_index().to_float() + first as f32, 0.0, 0.0) * 1e-6;
    let rays = batch(1000, |first| Ray { t_max: reach(first), ..Ray::new(scattered(first), Vector::Z) });
    let hits = trace(&of_mesh(&mesh), &rays);
    assert!(hits.primitive.iter().enumerate().all(|(i, &primitive)| (primitive == NONE) == (i < 800)));
}

/// Traces rays as they are, and in an order that leaves them no coherence.
fn assert_order_does_not_matter(bvh: &Bvh, rays: &RayBatch) {
    let order = |i: usize| i * 257 % rays.len();
    let shuffled = batch(rays.len(), |first| rays.gather(Uint::from_fn(|lane| order(first + lane) as u32)));
    let (coherent, incoherent) = (trace(bvh, rays), trace(bvh, &shuffled));
    assert!(
        coherent.instance.iter().any(|&instance| instance != NONE)
            && coherent.primitive.contains(&FIRST_QUADRIC)
    );
    for i in 0..rays.len() {
        let hit = |hits: &Hits, i: usize| (hits.t[i], hits.primitive[i], hits.instance[i]);
        assert_eq!(hit(&incoherent, i), hit(&coherent, order(i)));
    }
}

/// The nodes and leaves whose boxes, grown by a margin, the ray in lane 0 enters. By recursion, in double precision.
fn entered(bvh: &Bvh, link: Link, ray: &Ray, margin: f64) -> Steps {
    let (arena, geometry) = (bvh.arena.view(), bvh.geometry());
    let (origin, direction) = (ray.origin.lane(0).as_dvec3(), ray.direction.lane(0).as_dvec3());
    match arena.target(link) {
        Target::Leaf(_) => Steps { nodes: 0, leaves: 1 },
        Target::Object => {
            let number = ((link - arena.first_object()) as usize).checked_sub(geometry.quadrics().len());
            number.map_or(Steps::default(), |number| {
                let instances = geometry.instances();
                let affine =
                    Affine::gather(instances, (number as u32).into(), |instance| &instance.placement);
                entered(bvh, bvh.roots[instances[number].group as usize], &affine.inverse_ray(ray), margin)
            })
        }
        Target::Node(node) => {
            let mut steps = Steps { nodes: 1, leaves: 0 };
            for slot in (0..LANES).filter(|&slot| !node.planes[0][0][slot].is_nan()) {
                let [a, b] = [(0, -margin), (1, margin)].map(|(side, margin)| {
                    (DVec3::from(node.planes.map(|axis| axis[side][slot].into())) + margin - origin)
                        / direction
                });
                if a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(ray.t_max[0].into()) {
                    steps += entered(bvh, node.children[slot], ray, margin);
                }
            }
            steps
        }
    }
}

fn all_entered(bvh: &Bvh, rays: &RayBatch, margin: f64) -> Steps {
    let mut steps = Steps::default();
    (0..rays.len()).for_each(|i| steps += entered(bvh, bvh.roots[0], &rays.load(i), margin));
    steps
}

#[track_caller]
fn assert_between(least: Steps, steps: Steps, most: Steps) {
    assert!(
        (least.nodes..=most.nodes).contains(&steps.nodes)
            && (least.leaves..=most.leaves).contains(&steps.leaves),
        "{steps:?} is not between {least:?} and {most:?}"
    );
}

#[test]
fn a_ray_that_hits_nothing_steps_into_every_box_on_its_way() {
    let (bvh, mut random) = (assortment(DAffine3::IDENTITY), Random::new(9));
    let mut scattered = || Ray::new(point(&mut random), point(&mut random));
    let stream = batch(2501, |_| scattered());
    // The rays of a tile are alike, so that it meets just the boxes that each of them does.
    let fans: Vec<Ray> = (0..40).map(|_| scattered()).collect();
    let fans = batch(40 * 256, |first| {
        let (fan, tile) = (fans[first / 256], first % 256 / 16);
        let spread = Vec3::new((tile % 4) as f32, (tile / 4) as f32, 0.0) * 0.02;
        Ray::new(Vector::splat(fan.origin.lane(0)), Vector::splat(fan.direction.lane(0).normalize() + spread))
    });
    let is_packet = |i: &usize| Packet::new(&bvh).accepts(Run::at(&fans, 256 * i, 256));
    assert!((0..40).filter(is_packet).count() > 20);
    assert!((0..320).filter(|&group| has_shortcut(&bvh, &fans, group)).count() > 160);

    for rays in [stream, fans] {
        let hits = trace(&bvh, &rays);
        let short = batch(rays.len(), |first| Ray {
            t_max: hits.gather(Uint::lane_index() + first as u32).t * 0.9,
            ..rays.load(first)
        });
        let ([least, most], mut tracer) =
            ([-1e-4, 1e-4].map(|margin| all_entered(&bvh, &short, margin)), bvh.tracer());
        assert!(least.leaves > rays.len() as u64 && most.leaves - least.leaves < least.leaves / 100);
        assert_between(least, tracer.count_closest(&short), most);
        assert_between(least, tracer.count_any(&short), most);

        // A hit spares the closest query some of the boxes behind it, and the other query more.
        let (closest, any, whole) =
            (tracer.count_closest(&rays), tracer.count_any(&rays), all_entered(&bvh, &rays, -1e-4));
        assert_between(least, closest, whole);
        assert!(any.leaves < closest.leaves && closest.leaves < whole.leaves);
    }
}

#[test]
fn instances_match_copies() {
    let placements = [DVec3::X, DVec3::NEG_X, DVec3::Y * 0.3].map(|at| {
        DAffine3::from_scale_rotation_translation(DVec3::new(0.5, -0.7, 0.3), DQuat::from_scaled_axis(at), at)
    });
    let (mut copied, mut instanced) = (Geometry::default(), Geometry::default());
    let group = instanced.begin_group();
    instanced.add_mesh(&ball(12, DAffine3::IDENTITY), 0);
    for placement in placements {
        copied.add_mesh(&ball(12, placement), 0);
        instanced.add_instance(group, placement);
    }
    let mut random = Random::new(6);
    let rays = batch(4000, |_| Ray::new(point(&mut random) * 2.0, point(&mut random)));
    let [copies, instances] = [copied, instanced].map(|geometry| trace(&Bvh::new(Arc::new(geometry)), &rays));
    assert!(copies.primitive.iter().filter(|&&primitive| primitive != NONE).count() > 100);
    for i in (0..rays.len()).filter(|&i| copies.primitive[i] != NONE || instances.primitive[i] != NONE) {
        assert_eq!(copies.primitive[i], instances.instance[i] * 288 + instances.primitive[i]);
        assert!((copies.t[i] - instances.t[i]).abs() < 1e-4);
    }
}

#[test]
fn a_ray_never_hits_the_point_that_it_leaves() {
    for (scale, shift) in [(1.0, 0.0), (1e-4, 0.0), (1e4, 0.0), (1.0, 100.0)] {
        let to_world = DAffine3::from_scale_rotation_translation(
            DVec3::splat(scale),
            DQuat::IDENTITY,
            DVec3::splat(shift),
        );
        let (bvh, mut random) = (assortment(to_world), Random::new(7));
        let centre = Vector::splat(Vec3::splat(shift as f32));
        let arriving = batch(100_000, |_| {
            Ray::new(point(&mut random) * scale as f32 + centre, point(&mut random).normalized())
        });
        let (first_hits, mut left) = (trace(&bvh, &arriving), Vec::new());
        let leaving = batch(arriving.len(), |first| {
            let (ray, hit) = (arriving.load(first), first_hits.gather(Uint::lane_index() + first as u32));
            let anchor = bvh.geometry().surface(&ray, &hit, !hit.primitive.equals(NONE)).anchor;
            // A curved surface can rightly be hit again from its inside.
            let direction = point(&mut random).normalized();
            let direction = hit
                .primitive
                .lt(FIRST_QUADRIC)
                .select(direction, direction.flip_sign(direction.dot(anchor.normal)));
            left.extend(hit.primitive.lanes().iter().zip(hit.instance.lanes()).map(|(&a, &b)| (a, b)));
            hit.primitive.equals(NONE).select(ray, anchor.ray(direction))
        });
        let hits = trace(&bvh, &leaving);
        assert!(left.iter().filter(|hit| hit.0 != NONE).count() > 30_000);
        let again = (0..leaving.len())
            .filter(|&i| left[i].0 != NONE && left[i] == (hits.primitive[i], hits.instance[i]));
        assert_eq!(again.count(), 0, "scale {scale}, shift {shift}");
    }
}

#[test]
fn degenerate_input_is_traced() {
    let down = batch(300, |_| Ray::new(Vector::new(0.3, -0.2, 1.0), -Vector::Z));
    assert_eq!(trace(&Bvh::new(Arc::default()), &down).primitive, [NONE; 300]);

    // Of many coincident triangles, after some without area, the first is hit.
    let mut mesh = Mesh::rectangle();
    mesh.triangles = [vec![[0, 0, 0], [0, 2, 2]], vec![[0, 1, 2]; 5000]].concat();
    let hits = trace(&of_mesh(&mesh), &down);
    assert_eq!((hits.primitive, hits.t), (vec![2; 300], vec![1.0; 300]));

    // Sizes in geometric progression make the deepest tree.
    let mut mesh = Mesh::default();
    for i in 0..400 {
        let size = libm::powf(1.1, i as f32 - 200.0);
        mesh.positions.extend(
            [Vec3::new(-1.0, -1.0, -1.0), Vec3::new(3.0, -1.0, -1.0), Vec3::new(-1.0, 3.0, -1.0)]
                .map(|p| p * size),
        );
        mesh.triangles.push([3 * i, 3 * i + 1, 3 * i + 2]);
    }
    let up = batch(300, |_| Ray::new(Vector::ZERO, -Vector::Z));
    assert_eq!(trace(&of_mesh(&mesh), &up).primitive, [0; 300]);

    let broken =
        batch(300, |first| Ray::new(Vector::ZERO, Vector::splat([Vec3::ZERO, Vec3::NAN][first / LANES % 2])));
    assert_eq!(trace(&of_mesh(&soup(500)), &broken).primitive, [NONE; 300]);
}
