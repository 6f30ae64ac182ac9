//! A bounding volume hierarchy as wide as the native vector.
//!
//! `binary` builds a tree by the surface area heuristic, `collapse` widens it into the `layout` that
//! `stream` and `packet` traverse, and `objects` handles quadrics and instances for both. A
//! `shortcut` spares rays of the stream that start together their first steps.
//!
//! Boxes cull conservatively and every kernel shares one triangle test, so the hits do not depend on
//! the tree or on the kernel.

mod binary;
mod collapse;
mod frustum;
mod layout;
mod objects;
mod packet;
mod run;
mod shortcut;
mod split;
mod stream;
mod tracer;

use std::sync::Arc;

use layout::{Arena, Link};
use rayon::prelude::*;
use split::{Item, Reference};
pub use tracer::Tracer;

use crate::geometry::{Geometry, Group, triangle};
use crate::math::Bounds;

/// The trees of a scene: one for the world and one for each group of instanced shapes.
pub struct Bvh {
    geometry: Arc<Geometry>,
    arena: Arena,
    /// The root of each group, the world first.
    roots: Vec<Link>,
    /// The most nodes on a way from a root to a leaf, which bounds the traversal stacks.
    depth: usize,
}

impl Bvh {
    /// Builds the trees on the current thread pool.
    pub fn new(geometry: Arc<Geometry>) -> Self {
        let (world, groups) = geometry.groups().split_first().expect("the world is a group");
        let mut trees: Vec<_> =
            groups.par_iter().map(|group| binary::build(&geometry, references(&geometry, group))).collect();

        let mut in_world = references(&geometry, world);
        for (index, instance) in geometry.instances().iter().enumerate() {
            if let Some(tree) = &trees[instance.group as usize - 1] {
                let item = Item::Object((geometry.quadrics().len() + index) as u32);
                in_world.push(Reference::new(item, instance.placement.bounds(tree.bounds)));
            }
        }
        trees.insert(0, binary::build(&geometry, in_world));

        let (arena, roots, depth) = collapse::flatten(&geometry, trees);
        Self { geometry, arena, roots, depth }
    }

    /// With no primitive in its tree, for a scene that is only checked.
    pub(crate) fn unbuilt(geometry: Geometry) -> Self {
        Self { geometry: geometry.into(), ..Self::new(Arc::default()) }
    }

    /// The primitives.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The memory that the trees take, their copy of the triangles included.
    pub fn bytes(&self) -> usize {
        self.arena.bytes()
    }

    /// The working memory for one thread to trace rays with.
    pub fn tracer(&self) -> Tracer<'_> {
        Tracer::new(self)
    }
}

fn references(geometry: &Geometry, group: &Group) -> Vec<Reference> {
    let triangles = group.triangles.clone().into_par_iter().filter_map(|index| {
        let corners = geometry.corners(index);
        (triangle::area(corners) > 0.0).then(|| {
            let bounds = Bounds::around(corners);
            Reference::new(Item::Triangle(index), bounds.grown(split::margin(bounds)))
        })
    });
    let quadric = |index| Reference::new(Item::Object(index), geometry.quadrics()[index as usize].bounds());
    triangles.chain(group.quadrics.clone().into_par_iter().map(quadric)).collect()
}

#[cfg(test)]
mod tests;
