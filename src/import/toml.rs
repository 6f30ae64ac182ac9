use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::config::{Entry, Node, Result, Source, Value};

/// Reads a TOML document.
pub fn parse_toml(source: &Arc<Source>) -> Result<Node> {
    let table = DeTable::parse(&source.text)
        .map_err(|error| source.at(error.span().unwrap_or_default()).error(error.message()))?;
    convert(source, 0, &Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

/// Reads `KEY=VALUE` from the command line, where `flag` gave it. The value is TOML or, if it is not
/// and does not look meant to be, a string.
pub fn parse_override(flag: &str, text: &str) -> Result<Entry> {
    let source = Source::new(flag, text);
    let Some((key, value)) = source.text.split_once('=').map(|(key, value)| (key.trim(), value.trim()))
    else {
        return Err(source.of(&source.text).error("expected KEY=VALUE").help("for example, film.filter=box"));
    };
    let node = match DeValue::parse(value) {
        Ok(parsed) => convert(&source, source.text.trim_end().len() - value.len(), &parsed)?,
        Err(error) if value.starts_with(['[', '{', '"', '\'']) => {
            return Err(source.of(value).error(error.message()));
        }
        Err(_) => source.of(value).node(value),
    };
    Ok(Entry { key: key.into(), key_origin: source.of(key), node })
}

/// `offset` is where the text that was parsed begins in the source.
fn convert(source: &Arc<Source>, offset: usize, value: &Spanned<DeValue>) -> Result<Node> {
    let at = |span: std::ops::Range<usize>| source.at(span.start + offset..span.end + offset);
    let origin = at(value.span());
    let value: Value = match value.get_ref() {
        DeValue::String(text) => (&**text).into(),
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Integer(digits) => {
            i64::from_str_radix(digits.as_str(), digits.radix()).map_err(|error| origin.error(error))?.into()
        }
        DeValue::Float(digits) => digits.as_str().parse::<f64>().map_err(|error| origin.error(error))?.into(),
        DeValue::Datetime(moment) => (&*moment.to_string()).into(),
        DeValue::Array(items) => {
            items.iter().map(|item| convert(source, offset, item)).collect::<Result<Vec<_>>>()?.into()
        }
        DeValue::Table(table) => {
            let entry = |(key, value): (&Spanned<std::borrow::Cow<str>>, _)| {
                Ok(Entry {
                    key: key.get_ref().to_string(),
                    key_origin: at(key.span()),
                    node: convert(source, offset, value)?,
                })
            };
            table.iter().map(entry).collect::<Result<Vec<_>>>()?.into()
        }
    };
    Ok(Node { value, origin })
}
