//! Serde over [`Node`]s. An error takes the origin of the innermost node that it passes through.
//!
//! An enum is written as a string, or as a table with a `type`.

use std::cell::Cell;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, Visitor};

use super::{Entry, Error, Node, Origin, Result, Value};

/// Serde's data model has no room for origins, so a type that wants its node asks for a newtype of
/// this name, and finds the node in `OFFERED`.
const WANTS_NODE: &str = "$node";

/// An enum that serde knows by this name is written as a table whose one key is the variant.
const ONE_KEY: &str = "$one-key";

thread_local!(static OFFERED: Cell<Option<Node>> = const { Cell::new(None) });

/// A typed value that remembers where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> std::ops::Deref for Located<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

struct WithNode<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for WithNode<T> {
    type Value = (Node, T);

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a value of a description")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        let node = OFFERED
            .take()
            .ok_or_else(|| de::Error::custom("only a `Node` knows where a value was written"))?;
        Ok((node, T::deserialize(inner)?))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (node, value) = deserializer.deserialize_newtype_struct(WANTS_NODE, WithNode(PhantomData))?;
        Ok(Self { value, origin: node.origin })
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(deserializer.deserialize_newtype_struct(WANTS_NODE, WithNode::<IgnoredAny>(PhantomData))?.0)
    }
}

fn read<'de, S: DeserializeSeed<'de>>(seed: S, node: &Node) -> Result<S::Value> {
    seed.deserialize(node).map_err(|error| error.or_at(&node.origin))
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Integer(value) => visitor.visit_i64(*value),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::String(value) => visitor.visit_str(value),
            Value::List(items) => visitor.visit_seq(Items(items.iter())),
            Value::Table(entries) => visitor.visit_map(Entries(entries)),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            // People write 1e4 and 64.0 for whole numbers.
            Value::Float(value) if value.fract() == 0.0 && value.abs() < 9e15 => {
                visitor.visit_i64(value as i64)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        OFFERED.set((name == WANTS_NODE).then(|| self.clone()));
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::List(items) if items.len() == len => self.deserialize_any(visitor),
            _ => Err(Error::new(format!("expected a list of {len} values"))),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::List(_) => Err(Error::new("expected a table, found a list")),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        kind: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let (name, content) = match (self.get("type"), self.entries()) {
            (_, [only]) if kind == ONE_KEY => (only.key_origin.node(&*only.key), only.node.clone()),
            _ if kind == ONE_KEY => {
                return Err(Error::new(format!("expected a table with one of `{}`", names.join("`, `"))));
            }
            (Some(name), _) => (name.clone(), self.without(&["type"])),
            _ if self.as_str().is_some() => (self.clone(), self.origin.table([])),
            _ => {
                let what = if matches!(self.value, Value::Table(_)) {
                    "the key `type` is missing"
                } else {
                    "expected a name"
                };
                return Err(Error::new(what).help(format!("the choices are `{}`", names.join("`, `"))));
            }
        };
        if name.as_str().is_none() {
            return Err(name.origin.error("expected a name"));
        }
        visitor.visit_enum(Variant { name, content })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple_struct map identifier
    }
}

struct Items<'a>(std::slice::Iter<'a, Node>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.next().map(|node| read(seed, node)).transpose()
    }
}

struct Entries<'a>(&'a [Entry]);

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.first().map(|entry| read(seed, &entry.key_origin.node(&*entry.key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        read(seed, &self.0.split_off_first().expect("serde asks for a key first").node)
    }
}

struct Variant {
    name: Node,
    content: Node,
}

impl<'de> de::EnumAccess<'de> for Variant {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((read(seed, &self.name)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        match self.content.entries().first() {
            Some(extra) => Err(Error::unknown("key", &extra.key, [""; 0]).or_at(&extra.key_origin)),
            None => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        read(seed, &self.content)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.content.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.content.deserialize_struct("", fields, visitor)
    }
}
