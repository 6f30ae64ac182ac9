//! Mitsuba's BSDFs.

use super::plugin::{Ids, Plugin};
use super::xml::Element;
use crate::config::{Error, Node, Result};

const KINDS: &[&str] = &[
    "diffuse",
    "conductor",
    "roughconductor",
    "plastic",
    "roughplastic",
    "dielectric",
    "roughdielectric",
    "thindielectric",
    "twosided",
];

/// Mitsuba's named indices, which do not disperse.
const INDICES: &[(&str, f64)] = &[
    ("vacuum", 1.0),
    ("helium", 1.000036),
    ("hydrogen", 1.000132),
    ("air", 1.000277),
    ("carbon dioxide", 1.00045),
    ("water", 1.333),
    ("acetone", 1.36),
    ("ethanol", 1.361),
    ("carbon tetrachloride", 1.461),
    ("glycerol", 1.4729),
    ("benzene", 1.501),
    ("silicone oil", 1.52045),
    ("bromine", 1.661),
    ("water ice", 1.31),
    ("fused quartz", 1.458),
    ("pyrex", 1.47),
    ("acrylic glass", 1.49),
    ("polypropylene", 1.49),
    ("bk7", 1.5046),
    ("sodium chloride", 1.544),
    ("amber", 1.55),
    ("pet", 1.575),
    ("diamond", 2.419),
];

pub fn material(element: &Element, ids: &Ids) -> Result<Node> {
    let plugin = Plugin::new(element, KINDS, ids)?;
    if plugin.kind != "twosided" {
        plugin.put("one_sided", (!plugin.kind.ends_with("dielectric")).then(|| plugin.node(true)));
        return describe(plugin);
    }
    let inner = plugin.child("bsdf").ok_or_else(|| element.origin.error("`twosided` needs a <bsdf>"))?;
    plugin.finish()?;
    describe(Plugin::new(inner, &KINDS[..5], ids)?)
}

fn describe(plugin: Plugin) -> Result<Node> {
    let smooth_kind = plugin.kind.trim_start_matches("rough");
    plugin.put("type", plugin.node(if smooth_kind == "thindielectric" { "thin-glass" } else { smooth_kind }));
    match smooth_kind {
        "diffuse" => plugin.put("reflectance", plugin.colour("reflectance")?),
        "conductor" => {
            plugin.put("metal", plugin.value("material")?.filter(|metal| metal.as_str() != Some("none")));
            let (eta, k) = (plugin.colour("eta")?, plugin.colour("k")?);
            if eta.is_some() || k.is_some() {
                plugin.put("ior", eta.unwrap_or(plugin.node(0.0)));
                plugin.put("k", k.unwrap_or(plugin.node(1.0)));
            }
            plugin.put("reflectance", plugin.colour("specular_reflectance")?);
        }
        "plastic" => {
            put_indices(&plugin, "polypropylene")?;
            plugin.put("reflectance", plugin.colour("diffuse_reflectance")?);
            plugin.put("coat_reflectance", plugin.colour("specular_reflectance")?);
            plugin.put("nonlinear", plugin.value("nonlinear")?.unwrap_or(plugin.node(false)));
        }
        _ => {
            put_indices(&plugin, "bk7")?;
            plugin.put("reflectance", plugin.colour("specular_reflectance")?);
            plugin.put("transmittance", plugin.colour("specular_transmittance")?);
        }
    }
    if smooth_kind != plugin.kind {
        plugin.put("distribution", plugin.value("distribution")?.unwrap_or(plugin.node("beckmann")));
        let alpha = match (plugin.value("alpha")?, plugin.value("alpha_u")?, plugin.value("alpha_v")?) {
            (alpha, None, None) => alpha.unwrap_or(plugin.node(0.1)),
            (None, Some(u), Some(v)) => plugin.node(vec![u, v]),
            _ => return Err(plugin.element.origin.error("give `alpha`, or both `alpha_u` and `alpha_v`")),
        };
        plugin.put("alpha", alpha);
        plugin.ignore(&["sample_visible"]);
    }
    plugin.finish()
}

fn put_indices(plugin: &Plugin, inside: &str) -> Result<()> {
    plugin.put("ior", index(plugin.colour("int_ior")?.unwrap_or(plugin.node(inside)))?);
    plugin.put("outside_ior", index(plugin.colour("ext_ior")?.unwrap_or(plugin.node("air")))?);
    Ok(())
}

fn index(node: Node) -> Result<Node> {
    let Some(name) = node.as_str() else { return Ok(node) };
    match INDICES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some(&(_, index)) => Ok(node.origin.node(index)),
        None => Err(Error::unknown("medium", name, INDICES.iter().map(|entry| entry.0)).or_at(&node.origin)),
    }
}
