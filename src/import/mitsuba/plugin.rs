//! One of Mitsuba's objects, whose properties are read by name. Any left unread is an error.

use std::cell::RefCell;
use std::collections::HashMap;

use super::values;
use super::xml::Element;
use crate::config::{Error, Node, Result};

/// The elements that have an `id`.
pub type Ids<'a> = HashMap<&'a str, &'a Element>;

pub struct Plugin<'a> {
    pub element: &'a Element,
    pub kind: &'a str,
    pub ids: &'a Ids<'a>,
    /// Each child as it is written, the element that it refers to, and whether it has been read.
    children: RefCell<Vec<(&'a Element, &'a Element, bool)>>,
    asked: RefCell<Vec<&'static str>>,
    /// The keys of abbe's description of it.
    entries: RefCell<Vec<(&'static str, Node)>>,
}

impl<'a> Plugin<'a> {
    /// Opens an element whose type must be one of `kinds`.
    pub fn new(element: &'a Element, kinds: &[&str], ids: &'a Ids) -> Result<Self> {
        element.allow(&["type", "id", "name", "version"])?;
        let kind = element.required("type")?;
        if !kinds.contains(&kind.as_str()) {
            return Err(Error::unknown(&format!("or unsupported {} type", element.tag), kind, kinds)
                .or_at(&kind.origin));
        }
        let children = element
            .children
            .iter()
            .map(|child| Ok((child, resolve(child, ids)?, false)))
            .collect::<Result<_>>()?;
        Ok(Self {
            element,
            kind,
            ids,
            children: RefCell::new(children),
            asked: RefCell::default(),
            entries: RefCell::default(),
        })
    }

    fn take(&self, wanted: impl Fn(&Element, &Element) -> bool) -> Option<&'a Element> {
        let mut children = self.children.borrow_mut();
        let (_, target, is_read) =
            children.iter_mut().find(|(written, target, is_read)| !is_read && wanted(written, target))?;
        *is_read = true;
        Some(target)
    }

    /// The property of this name.
    pub fn property(&self, name: &'static str) -> Option<&'a Element> {
        self.asked.borrow_mut().push(name);
        self.take(|written, _| written.attribute("name").is_some_and(|given| given.value == name))
    }

    /// The next nested object with this tag.
    pub fn child(&self, tag: &str) -> Option<&'a Element> {
        self.take(|_, target| target.tag == tag)
    }

    /// A number, string, truth value, vector or transform.
    pub fn value(&self, name: &'static str) -> Result<Option<Node>> {
        self.property(name).map(values::plain).transpose()
    }

    /// A value as a Rust type.
    pub fn parsed<T: serde::de::DeserializeOwned>(&self, name: &'static str) -> Result<Option<T>> {
        self.value(name)?.map(|node| node.parse()).transpose()
    }

    /// Accepts properties that cannot change the converged image.
    pub fn ignore(&self, names: &[&'static str]) {
        for name in names {
            self.property(name);
        }
    }

    /// Sets a key of the description, if there is a value.
    pub fn put(&self, key: &'static str, node: impl Into<Option<Node>>) {
        self.entries.borrow_mut().extend(node.into().map(|node| (key, node)));
    }

    /// A value that stands for the whole element.
    pub fn node(&self, value: impl Into<crate::config::Value>) -> Node {
        self.element.origin.node(value)
    }

    /// Carries properties over as they are, each as (Mitsuba's name, abbe's key).
    pub fn copy(&self, names: &[(&'static str, &'static str)]) -> Result<()> {
        names.iter().try_for_each(|&(name, key)| self.value(name).map(|node| self.put(key, node)))
    }

    /// The description, if everything was understood.
    pub fn finish(self) -> Result<Node> {
        let Some((written, target, _)) = self.children.take().into_iter().find(|child| !child.2) else {
            return Ok(self.element.origin.table(self.entries.take()));
        };
        let (asked, kind) = (self.asked.take(), self.kind);
        Err(match written.attribute("name") {
            Some(name) if asked.contains(&name.as_str()) => {
                name.origin.error(format!("`{}` is given twice", name.value))
            }
            Some(name) => Error::unknown(&format!("or unsupported property of `{kind}`:"), name, asked)
                .or_at(&name.origin),
            None => written.origin.error(format!("abbe cannot use this <{}> in `{kind}`", target.tag)),
        })
    }
}

/// The element that a `<ref>` names, or any other element itself.
pub fn resolve<'a>(element: &'a Element, ids: &Ids<'a>) -> Result<&'a Element> {
    if element.tag != "ref" {
        return Ok(element);
    }
    let id = element.required("id")?;
    ids.get(id.as_str()).copied().ok_or_else(|| {
        let mut known: Vec<_> = ids.keys().collect();
        known.sort();
        Error::unknown("id", id, known).or_at(&id.origin)
    })
}
