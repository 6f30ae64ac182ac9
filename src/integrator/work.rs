//! Cutting a pass into waves, and sharing them among the threads.

use std::ops::Range;
use std::sync::Mutex;

use crate::film::{Film, Strip, Window};
use crate::simd::Uint;

/// One path of a wave.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    /// These two fix its random numbers.
    pub pixel: u32,
    pub sample: u32,
    /// The number of its pixel among those that the wave was cut from.
    pub place: u32,
}

impl Seat {
    /// Path `index` of a set of light paths that belong to no pixel. The sampler stratifies each set.
    pub fn in_set(set: u32, index: u32) -> Self {
        Self { pixel: (set >> 15 & 0x7fff) << 16 | set & 0x7fff, sample: index, place: 0 }
    }

    /// Path `index` of `count` that cover a window evenly: down the rows, and by golden steps across them.
    pub fn spread(Window { corner, size }: Window, index: u32, count: u32) -> Self {
        let column = (u64::from(index.wrapping_mul(0x9e37_79b9)) * u64::from(size[0])) >> 32;
        let row = (2 * u64::from(index) + 1) * u64::from(size[1]) / (2 * u64::from(count));
        Self { pixel: (corner[1] + row as u32) << 16 | (corner[0] + column as u32), sample: index, place: 0 }
    }

    /// The set that [`Self::in_set`] made a pixel from.
    pub fn set_of(pixel: Uint) -> Uint {
        pixel >> 16 << 15 | pixel & 0x7fff
    }
}

/// Runs of at most `len` that cover a range.
pub(super) fn runs(all: Range<u32>, len: usize) -> impl Iterator<Item = Range<u32>> + Clone + Send {
    let len = len.clamp(1, 1 << 30);
    all.clone().step_by(len).map(move |start| start..all.end.min(start + len as u32))
}

/// The pixels whose samples fill a wave of `len` paths.
pub(super) fn pixels_per_wave(len: usize, samples: &Range<u32>) -> usize {
    (len / samples.len().max(1)).max(1)
}

/// The waves of some samples of [`pixels_per_wave`] pixels. A pixel's samples lie together, which makes
/// camera rays as coherent as can be.
pub(super) fn waves(
    pixels: impl Iterator<Item = u32> + Clone,
    samples: Range<u32>,
    len: usize,
) -> impl Iterator<Item = impl Iterator<Item = Seat>> {
    runs(samples, len).map(move |samples| {
        let seats = move |(pixel, place)| samples.clone().map(move |sample| Seat { pixel, sample, place });
        pixels.clone().zip(0..).flat_map(seats)
    })
}

/// A film's strips, each with the pixels of one wave.
pub(super) fn strips<'a>(
    film: &'a mut Film,
    samples: &Range<u32>,
    len: usize,
) -> impl Iterator<Item = Strip<'a>> + Send + use<'a> {
    film.strips(pixels_per_wave(len, samples))
}

/// Lets the threads of the current pool take items, each with a worker of its own, and returns the
/// results in the order of the items.
pub(super) fn share<Item, Worker, Output: Send>(
    items: impl Iterator<Item = Item> + Send,
    hire: impl Fn() -> Worker + Sync,
    work: impl Fn(&mut Worker, Item) -> Output + Sync,
) -> Vec<Output> {
    let items = Mutex::new(items.enumerate());
    let next = || items.lock().expect("taking an item does not panic").next();
    let by_thread = rayon::broadcast(|_| {
        let mut worker = None;
        let done = |(number, item)| (number, work(worker.get_or_insert_with(&hire), item));
        std::iter::from_fn(next).map(done).collect::<Vec<_>>()
    });
    let mut outputs: Vec<_> = by_thread.into_iter().flatten().collect();
    outputs.sort_unstable_by_key(|(number, _)| *number);
    outputs.into_iter().map(|(_, output)| output).collect()
}
