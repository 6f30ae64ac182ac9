//! abbe's own materials, and the appearance of each shape.

use std::collections::{BTreeMap, HashMap};

use super::registry::find;
use super::shapes::Look;
use super::{Quantity, Registry, Textures};
use crate::config::shape::{ConductorDescription, DielectricDescription, DiffuseDescription, MaterialKeys};
use crate::config::{Error, Node, NonNegative, OneOr, Result};
use crate::material::{Conductor, Dielectric, Diffuse, Microfacets, NormalDistribution, RelativeIndex};
use crate::scene::{Appearance, Scene};
use crate::spectrum::{Spectrum, builtin};

const DEFAULT_REFLECTANCE: f64 = 0.5;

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

pub fn diffuse(description: DiffuseDescription, textures: &mut Textures) -> Result<Diffuse> {
    let reflectance = description.reflectance.map(|node| textures.reflectance(&node)).transpose()?;
    Ok(Diffuse { reflectance: reflectance.unwrap_or_else(|| textures.constant(DEFAULT_REFLECTANCE)) })
}

fn roughness(
    distribution: NormalDistribution,
    alpha: Option<OneOr<NonNegative, 2>>,
) -> Result<Option<Microfacets>> {
    let alpha = alpha.map_or([0.0; 2], |alpha| alpha.0.map(|alpha| alpha.0 as f32));
    if alpha.iter().any(|&alpha| alpha > 10.0) {
        return Err(Error::new("`alpha` is at most 10"));
    }
    Ok(Microfacets::new(distribution, alpha))
}

pub fn conductor(description: ConductorDescription, textures: &mut Textures) -> Result<Conductor> {
    let index = match (description.metal, description.ior, description.k) {
        (None, None, None) => None,
        (None, Some(n), Some(k)) => {
            Some([textures.spectrum(&n, Quantity::Index)?, textures.spectrum(&k, Quantity::Index)?])
        }
        (Some(metal), None, None) => {
            let unknown = || Error::unknown("metal", &metal, builtin::conductor_names()).or_at(&metal.origin);
            Some(builtin::conductor(&metal).ok_or_else(unknown)?)
        }
        _ => {
            return Err(Error::new(
                "a conductor takes `metal`, or both `ior` and `k`, or for a perfect mirror none of them",
            ));
        }
    };
    Ok(Conductor {
        index: index.map(|parts| parts.map(|part| textures.table(&part))),
        reflectance: description.reflectance.map(|node| textures.reflectance(&node)).transpose()?,
        roughness: roughness(description.distribution, description.alpha)?,
    })
}

pub fn dielectric(description: DielectricDescription, textures: &mut Textures) -> Result<Dielectric> {
    let index = |node: Option<Node>, default: f64| {
        let Some(node) = node else { return Ok(Spectrum::Constant(default)) };
        let spectrum = textures.spectrum(&node, Quantity::Index)?;
        let check = textures.spectra.require(
            &spectrum,
            |n| (0.01..=100.0).contains(&n),
            "a dielectric's index lies between 0.01 and 100",
        );
        check.map(|()| spectrum).map_err(|error: Error| error.or_at(&node.origin))
    };
    let index = match (index(description.ior, 1.5)?, index(description.outside_ior, 1.0)?) {
        (Spectrum::Constant(inside), Spectrum::Constant(outside)) => {
            RelativeIndex::Constant((inside / outside) as f32)
        }
        (inside, outside) if inside == outside => RelativeIndex::Constant(1.0),
        (inside, outside) => {
            RelativeIndex::Dispersive(textures.table(&inside.times(Spectrum::Reciprocal(outside.into()))))
        }
    };
    let mut tint = |node: Option<Node>| match node {
        Some(node) => textures.reflectance(&node),
        None => Ok(textures.constant(1.0)),
    };
    let tints = match (description.reflectance, description.transmittance) {
        (None, None) => None,
        (reflectance, transmittance) => Some([tint(reflectance)?, tint(transmittance)?]),
    };
    Ok(Dielectric { index, tints, roughness: roughness(description.distribution, description.alpha)? })
}
