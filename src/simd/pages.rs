use std::alloc::Layout;
use std::marker::PhantomData;

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// A zeroed array that is read at random. It is aligned to a page, and lies in huge pages where the
/// system has them, which spares most misses in the TLB.
pub struct Pages<T> {
    memory: MmapMut,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Pod> Pages<T> {
    /// So many items of zero.
    pub fn zeroed(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        let mapped = if bytes < HUGE_PAGE / 2 { bytes.max(1) } else { bytes.next_multiple_of(HUGE_PAGE) };
        let memory = MmapMut::map_anon(mapped)
            .unwrap_or_else(|_| std::alloc::handle_alloc_error(Layout::array::<T>(len).expect("a size")));
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();
        Self { memory, len, items: PhantomData }
    }

    /// The items of an iterator.
    pub fn collect(items: impl ExactSizeIterator<Item = T>) -> Self {
        let mut pages = Self::zeroed(items.len());
        pages.iter_mut().zip(items).for_each(|(place, item)| *place = item);
        pages
    }
}

impl<T: Pod> std::ops::Deref for Pages<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> std::ops::DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory[..self.len * size_of::<T>()])
    }
}
