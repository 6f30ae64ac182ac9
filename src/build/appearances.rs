//! The appearance of each shape.

use std::collections::{BTreeMap, HashMap};

use super::registry::find;
use super::shapes::Look;
use super::{Registry, Textures};
use crate::config::shape::MaterialKeys;
use crate::config::{Node, Result};
use crate::scene::{Appearance, Scene};

/// The distinct appearances, and which of them each shape has.
pub fn appearances(
    looks: &[Look],
    named: &BTreeMap<String, Node>,
    registry: &Registry,
    textures: &mut Textures,
) -> Result<(Vec<Appearance>, Vec<u32>)> {
    // Materials that are written alike are one material, so that their hits are shaded together.
    let mut materials = HashMap::new();
    let mut build = |node: &Node| -> Result<(usize, Appearance)> {
        let (key, number) = (format!("{} {node}", node.origin.resolve("").display()), materials.len());
        if !materials.contains_key(&key) {
            let MaterialKeys { kind, one_sided } = node.parse()?;
            let material = Some(registry.material(&kind, node, textures)?);
            materials.insert(
                key.clone(),
                (number, Appearance { material, is_one_sided: one_sided, emits: false }),
            );
        }
        Ok(materials[&key].clone())
    };
    let named: BTreeMap<_, _> =
        named.iter().map(|(name, node)| Ok((name.clone(), build(node)?))).collect::<Result<_>>()?;

    let (mut appearances, mut numbers, mut of_shape) = (Vec::new(), HashMap::new(), Vec::new());
    for Look { material, emits, origin } in looks {
        let (material, appearance) = match material {
            Some(name) if name.as_str().is_some() => find(&named, "material", &name.parse()?)?.clone(),
            Some(table) => build(table)?,
            None if *emits => (usize::MAX, Appearance { material: None, is_one_sided: false, emits: true }),
            None => build(&origin.table([("type", origin.node("diffuse"))]))?,
        };
        of_shape.push(*numbers.entry((material, emits)).or_insert_with(|| {
            appearances.push(Appearance { emits: *emits, ..appearance });
            appearances.len() as u32 - 1
        }));
        if appearances.len() > Scene::MAX_APPEARANCES {
            return Err(origin.error(format!("a scene has at most {} materials", Scene::MAX_APPEARANCES)));
        }
    }
    Ok((appearances, of_shape))
}
