//! The native vector, and the operations on it that `wide` lacks.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as arch;

use bytemuck::cast;
use wide::f32x8;
#[cfg(not(any(target_feature = "avx512f", abbe_16_lanes)))]
pub(super) use wide::{f32x8 as WideFloat, i32x8 as WideInt, u32x8 as WideUint};
// `--cfg abbe_16_lanes` runs the layouts of an AVX-512 build on any CPU, to test them.
#[cfg(any(target_feature = "avx512f", abbe_16_lanes))]
pub(super) use wide::{f32x16 as WideFloat, i32x16 as WideInt, u32x16 as WideUint};

use super::{Float, Uint};

/// Lanes in a vector: 16 with AVX-512, otherwise 8.
pub const LANES: usize = size_of::<WideFloat>() / 4;

#[inline(always)]
pub(super) fn compress(values: Uint, bits: u32) -> Uint {
    cfg_select! {
        target_feature = "avx512f" => {
            // SAFETY: the build targets AVX-512F.
            cast(unsafe { arch::_mm512_maskz_compress_epi32(bits as u16, cast(values)) })
        }
        all(target_feature = "avx2", not(abbe_16_lanes)) => {
            static SET_LANES: [WideUint; 256] = {
                let mut table = [WideUint::ZERO; 256];
                let mut bits = 0_usize;
                while bits < 256 {
                    let (mut lanes, mut rest, mut count) = ([0; 8], bits, 0);
                    while rest != 0 {
                        lanes[count] = rest.trailing_zeros();
                        (rest, count) = (rest & (rest - 1), count + 1);
                    }
                    table[bits] = WideUint::from_array(lanes);
                    bits += 1;
                }
                table
            };
            Uint(values.0.shuffle(SET_LANES[bits as usize & 255]))
        }
        _ => {
            let (mut packed, mut count) = ([0; LANES], 0);
            for lane in 0..LANES {
                packed[count % LANES] = values[lane];
                count += (bits >> lane & 1) as usize;
            }
            cast(packed)
        }
    }
}

#[inline(always)]
pub(super) fn gather(table: &[u32], index: Uint) -> Uint {
    assert!((1..=i32::MAX as usize).contains(&table.len()));
    let index = index.min(table.len() as u32 - 1);
    cfg_select! {
        target_feature = "avx512f" => {
            // SAFETY: the build targets AVX-512F, and every index is within the table.
            cast(unsafe { arch::_mm512_i32gather_epi32::<4>(cast(index), table.as_ptr().cast()) })
        }
        all(target_feature = "avx2", not(abbe_16_lanes)) => {
            // SAFETY: the build targets AVX2, and every index is within the table.
            cast(unsafe { arch::_mm256_i32gather_epi32::<4>(table.as_ptr().cast(), cast(index)) })
        }
        _ => { Uint::from_fn(|lane| table[index[lane] as usize]) }
    }
}

/// Reads one row of eight numbers for each lane, and returns the eight columns.
#[inline(always)]
pub fn gather_rows<'a>(row: impl Fn(usize) -> &'a [f32; 8]) -> [Float; 8] {
    let mut columns = [[f32x8::ZERO; LANES / 8]; 8];
    for part in 0..LANES / 8 {
        let mut rows = [f32x8::ZERO; 8];
        for (lane, place) in rows.iter_mut().enumerate() {
            *place = f32x8::from_array(*row(8 * part + lane));
        }
        for (column, values) in columns.iter_mut().zip(f32x8::transpose(rows)) {
            column[part] = values;
        }
    }
    cast(columns)
}

/// The row of eight numbers in each lane of eight columns.
#[inline(always)]
pub fn to_rows(columns: [Float; 8]) -> [[f32; 8]; LANES] {
    let columns: [[f32x8; LANES / 8]; 8] = cast(columns);
    let mut rows = [[f32x8::ZERO; 8]; LANES / 8];
    for (part, rows) in rows.iter_mut().enumerate() {
        for (row, column) in rows.iter_mut().zip(&columns) {
            *row = column[part];
        }
        *rows = f32x8::transpose(*rows);
    }
    cast(rows)
}

/// Asks for the cache lines of a value, whose address need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    for line in 0..size_of::<T>().div_ceil(64) {
        let line = address.cast::<i8>().wrapping_add(64 * line);
        cfg_select! {
            target_arch = "x86_64" => {
                // SAFETY: SSE is part of x86-64, and a prefetch never faults.
                unsafe { arch::_mm_prefetch::<{ arch::_MM_HINT_T0 }>(line) }
            }
            _ => { let _ = line; }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compress_keeps_the_chosen_lanes_in_order() {
        for bits in 0..1_u32 << LANES {
            let expected: Vec<u32> = (0..LANES as u32).filter(|lane| bits >> lane & 1 == 1).collect();
            assert_eq!(Uint::lane_index().compress(bits).lanes()[..expected.len()], expected);
        }
    }

    #[test]
    fn gather_stays_inside_the_table() {
        let index = Uint::from_fn(|lane| [2, 0, 3, u32::MAX][lane % 4]);
        assert_eq!(Uint::gather(&[10, 11, 12], index).lanes()[LANES - 4..], [12, 10, 12, 12]);
    }

    #[test]
    fn gathered_rows_become_columns() {
        let rows: [[f32; 8]; LANES] =
            std::array::from_fn(|row| std::array::from_fn(|i| (10 * row + i) as f32));
        for (i, column) in gather_rows(|lane| &rows[lane]).iter().enumerate() {
            assert_eq!(column.lanes(), &rows.map(|row| row[i]));
        }
        assert_eq!(to_rows(gather_rows(|lane| &rows[lane])), rows);
    }
}
