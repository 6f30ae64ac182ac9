//! XML files as one tree, with parameters substituted and includes expanded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{Error, Located, Origin, Result, Source};
use crate::import::Assets;

const MAX_NESTING: usize = 64;
const MAX_INCLUDES: usize = 10_000;

pub struct Element {
    pub tag: String,
    attributes: Vec<(String, Located<String>)>,
    pub children: Vec<Element>,
    pub origin: Origin,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&Located<String>> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn required(&self, name: &str) -> Result<&Located<String>> {
        self.attribute(name)
            .ok_or_else(|| self.origin.error(format!("<{}> needs the attribute `{name}`", self.tag)))
    }

    /// Refuses attributes other than these.
    pub fn allow(&self, names: &[&str]) -> Result<()> {
        match self.attributes.iter().find(|(key, _)| !names.contains(&&**key)) {
            Some((key, value)) => Err(Error::unknown("attribute", key, names).or_at(&value.origin)),
            None => Ok(()),
        }
    }
}

pub fn read(path: &Path, assets: &Assets) -> Result<Element> {
    let folder = path.parent().unwrap_or(path);
    Reader { assets, folder, parameters: BTreeMap::new(), open_files: Vec::new(), includes: 0 }.file(path, 0)
}

struct Reader<'a> {
    assets: &'a Assets,
    /// That of the outermost file, to which Mitsuba relates the paths in included files too.
    folder: &'a Path,
    parameters: BTreeMap<String, String>,
    open_files: Vec<PathBuf>,
    includes: usize,
}

impl Reader<'_> {
    fn file(&mut self, path: &Path, depth: usize) -> Result<Element> {
        let text = self.assets.text(path)?.text.clone();
        let source = Arc::new(Source { path: path.into(), text, folder: self.folder.into() });
        let identity = path.canonicalize().map_err(|error| Error::in_file(path, error))?;
        self.includes += 1;
        if self.open_files.contains(&identity) {
            return Err(Error::in_file(path, "the file includes itself"));
        } else if self.includes > MAX_INCLUDES {
            return Err(Error::new(format!("a scene includes at most {MAX_INCLUDES} files")));
        }
        let document = roxmltree::Document::parse(&source.text).map_err(|error| {
            let line = source.text.lines().nth(error.pos().row as usize - 1).unwrap_or(&source.text);
            source.of(line).error(error)
        })?;
        self.open_files.push(identity);
        let root = self.element(&source, document.root_element(), depth)?;
        self.open_files.pop();
        Ok(root)
    }

    fn element(&mut self, source: &Arc<Source>, node: roxmltree::Node, depth: usize) -> Result<Element> {
        let origin = source.at(node.range());
        if depth > MAX_NESTING {
            return Err(origin.error(format!("elements and includes nest at most {MAX_NESTING} deep")));
        }
        let mut element =
            Element { tag: node.tag_name().name().into(), attributes: vec![], children: vec![], origin };
        for attribute in node.attributes() {
            let origin = source.at(attribute.range());
            let value = self.substituted(attribute.value()).map_err(|error| error.or_at(&origin))?;
            element.attributes.push((attribute.name().into(), Located { value, origin }));
        }
        for child in node.children().filter(roxmltree::Node::is_element) {
            let child = self.element(source, child, depth + 1)?;
            match &*child.tag {
                "default" => {
                    let (name, value) = (child.required("name")?, child.required("value")?);
                    self.parameters.entry(name.value.clone()).or_insert(value.value.clone());
                }
                "include" => {
                    let name = child.required("filename")?;
                    let included = self
                        .file(&name.origin.resolve(name), depth + 1)
                        .map_err(|error| error.or_at(&name.origin))?;
                    element.children.extend(if included.tag == "scene" {
                        included.children
                    } else {
                        vec![included]
                    });
                }
                _ => element.children.push(child),
            }
        }
        Ok(element)
    }

    /// Replaces each `$name` by the longest parameter that it begins with.
    fn substituted(&self, text: &str) -> Result<String> {
        const MAX_GROWTH: usize = 1 << 20;
        let mut parts = text.split('$');
        let mut result = parts.next().unwrap_or_default().to_string();
        for part in parts {
            let found = self.parameters.iter().rfind(|(name, _)| part.starts_with(*name));
            let (name, value) =
                found.ok_or_else(|| Error::unknown("parameter", part, self.parameters.keys()))?;
            result.extend([value, &part[name.len()..]]);
            if result.len() > text.len() + MAX_GROWTH {
                return Err(Error::new("parameters make this attribute over a megabyte longer"));
            }
        }
        Ok(result)
    }
}
