//! Turning the bootstrap's seeds into paths, by tracing each again with its random numbers.

use super::draft::{Order, Work};
use super::workshop::Workshop;
use super::{State, Vertex, Way};
use crate::film::Canvas;
use crate::integrator::Job;
use crate::integrator::metropolis::bootstrap::Seed;
use crate::integrator::metropolis::chain::{Chain, uniform};
use crate::sampler::{Group, SampleId};
use crate::simd::Uint;

/// Orders the vertices of a seed's strategy. Its join is known to be clear.
fn order(job: &Job, canvas: Canvas, seed: Seed, work: &mut Work) {
    let (seat, s, length) = (seed.seat(), seed.label.s() as usize, seed.label.length() as usize);
    let (camera, t) = (SampleId { pixel: seat.pixel.into(), sample: seat.sample.into() }, length + 1 - s);
    let (light, aside) = (camera.of_light_path(), camera.aside());
    let draw = |id: SampleId, group: Group| job.sampler.draw(id, group).map(|numbers| numbers[0]);
    let three = |id: SampleId, group: Group| *draw(id, group).first_chunk().expect("a group has four");

    let [u, v, offset, hero] = job.sampler.draw(camera, Group::FILM);
    let [lens_u, lens_v, ..] = match (s, t) {
        (1, 1) => draw(aside, Group::LENS),
        (_, 1) => draw(light, Group::light(s as u32 - 1)),
        _ => draw(camera, Group::LENS),
    };
    work.path.vertices = vec![Vertex::default(); length + 1];
    (work.path.lens, work.path.wavelengths) =
        ([lens_u, lens_v], job.scene.wavelengths.sample(offset, hero).key[0]);

    work.begin();
    let mut extend = |from, to, way| work.orders.push(Order::Extend { from, to, way });
    if t > 1 {
        extend(0, 1, Way::Film(canvas.at([u, v]).map(|position| position[0])));
    }
    for depth in 1..t.saturating_sub(1) {
        extend(depth, depth + 1, Way::Scatter(three(camera, Group::scattering(depth as u32))));
    }
    match (s, t) {
        (0, _) => {}
        (1, 1) => extend(0, 1, Way::Illuminate(three(aside, Group::ORIGIN))),
        (1, _) => extend(length - 1, length, Way::Illuminate(three(camera, Group::light(t as u32 - 1)))),
        _ => {
            let ([u, v, choice, _], [s, t, ..]) = (draw(light, Group::ORIGIN), draw(light, Group::HEADING));
            extend(length, length - 1, Way::Emit([u, v, s, t, choice]));
        }
    }
    for depth in 1..s.saturating_sub(1) {
        extend(
            length - depth,
            length - depth - 1,
            Way::Scatter(three(light, Group::scattering(depth as u32))),
        );
    }
    work.orders.push(Order::Measure);
}

/// Starts the chains that have a seed from it. One whose seed rounding has spoilt stays as it was.
pub(super) fn start(
    job: &Job,
    canvas: Canvas,
    workshop: &mut Workshop,
    works: &mut [Work],
    chains: &mut [Chain<State>],
) {
    let (wavelengths, mut rounds) = (&job.scene.wavelengths, vec![0; chains.len()]);
    workshop.run(works, |index, work| {
        let chain = &mut chains[index];
        let Some(seed) = chain.seed else { return false };
        rounds[index] += 1;
        if rounds[index] == 1 {
            order(job, canvas, seed, work);
            return true;
        }
        // Rough glass favours the hero that drew a path, and the target has no favourite.
        if rounds[index] == 2 && !work.has_failed && job.scene.disperses() && !work.path.is_dispersed() {
            let offset = Uint::splat(work.path.wavelengths).to_unit_float();
            work.path.wavelengths = wavelengths.sample(offset, uniform(&mut chain.random).into()).key[0];
            work.orders.push(Order::Measure);
            return true;
        }
        if !work.has_failed {
            std::mem::swap(&mut chain.state.path, &mut work.path);
            std::mem::swap(&mut chain.sight, &mut work.sight);
        }
        chain.seed = None;
        false
    });
}
