//! An element as fields: its text under `value`, each attribute under `attr|name`, and its children in lists by name.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use indexmap::IndexMap;

use super::{MAX_NAMESPACES, ReadXml, XmlElement, declared_prefix, split_name};
use crate::{FieldPath, Map, Step, Value};

pub(super) const TEXT: &str = "value";
pub(super) const ATTRIBUTE: &str = "attr|";
pub(super) const DECLARATION: &str = "ns|";
pub(super) const FIELD_ATTRIBUTE: &str = "xmlAttr:";
pub(super) const XPATH: &str = "xpath";
/// In bytes. Each XPath repeats the names of all its ancestors.
const MAX_XPATHS: usize = 64 << 20;

/// The prefix by which each namespace of a document was first known.
#[derive(Default)]
pub(super) struct Prefixes {
    pub by_uri: IndexMap<Arc<str>, CompactString>,
    made_up: usize,
}

impl Prefixes {
    pub fn name(&mut self, layout: &ReadXml, written: &str, uri: Option<&Arc<str>>) -> Result<CompactString, String> {
        let Some(uri) = uri.filter(|_| layout.prefix_namespaces || layout.xpaths) else { return Ok(written.into()) };
        if self.by_uri.len() > MAX_NAMESPACES {
            return Err(format!("The document uses over {MAX_NAMESPACES} namespaces."));
        }
        let (prefix, local_name) = split_name(written);
        let prefix = self.by_uri.entry(uri.clone()).or_insert_with(|| {
            if !prefix.is_empty() || !layout.prefix_namespaces {
                return prefix.into();
            }
            self.made_up += 1;
            format_compact!("ns{}", self.made_up)
        });
        Ok(if layout.prefix_namespaces { format_compact!("{prefix}:{local_name}") } else { written.into() })
    }
}

pub(super) struct Conversion<'a> {
    layout: &'a ReadXml,
    lenient: bool,
    prefixes: &'a mut Prefixes,
    steps: Vec<Step>,
    xpath: String,
    xpath_bytes: usize,
    attributes: FieldAttributes,
}

pub(super) type FieldAttributes = Vec<(FieldPath, CompactString, CompactString)>;

impl<'a> Conversion<'a> {
    /// `xpath` is that of the element's parent.
    pub fn new(layout: &'a ReadXml, lenient: bool, prefixes: &'a mut Prefixes, xpath: String) -> Self {
        Self { layout, lenient, prefixes, steps: Vec::new(), xpath, xpath_bytes: 0, attributes: Vec::new() }
    }

    pub fn record(mut self, element: &XmlElement) -> Result<(Value, FieldAttributes), String> {
        let name = self.prefixes.name(self.layout, &element.name, element.namespace.as_ref())?;
        self.xpath.extend(["/", &name]);
        if !self.layout.keep_element_name {
            return Ok((self.element(element)?, self.attributes));
        }
        self.steps.push(Step::Key(element.name.clone()));
        let fields = Map::from_iter([(element.name.clone(), self.element(element)?)]);
        Ok((fields.into(), self.attributes))
    }

    fn element(&mut self, element: &XmlElement) -> Result<Value, String> {
        let mut fields = Vec::new();
        for attribute in &element.attributes {
            let name = self.prefixes.name(self.layout, &attribute.name, attribute.namespace.as_ref())?;
            let (is_declaration, value) = (declared_prefix(&name).is_some(), attribute.value.clone());
            if self.layout.field_attributes {
                let name = if is_declaration { name } else { format_compact!("{FIELD_ATTRIBUTE}{name}") };
                self.attributes.push((self.steps.as_slice().into(), name, value));
            } else if is_declaration {
                fields.push((format_compact!("{DECLARATION}{name}"), value.into()));
            } else {
                let key = format_compact!("{ATTRIBUTE}{name}");
                self.note_xpath(&key, ["/@", &name])?;
                fields.push((key, value.into()));
            }
        }
        // Namespaces are met in the order of the document, so children are converted in it too.
        let mut totals = IndexMap::<_, usize>::new();
        if self.layout.xpaths {
            element.elements().for_each(|child| *totals.entry(identity(child)).or_default() += 1);
        }
        let mut lists = IndexMap::<CompactString, Vec<Value>>::new();
        for child in element.elements() {
            let name = self.prefixes.name(self.layout, &child.name, child.namespace.as_ref())?;
            let (list, outer) = (lists.entry(name.clone()).or_default(), self.xpath.len());
            if self.layout.xpaths {
                self.xpath.extend(["/", &name]);
                if totals[&identity(child)] > 1 {
                    // Data Collector counts from 0, unlike XPath.
                    self.xpath.push_str(&format!("[{}]", list.len() + usize::from(!self.lenient)));
                }
            }
            self.steps.extend([Step::Key(name), Step::Index(list.len())]);
            list.push(self.element(child)?);
            self.steps.truncate(self.steps.len() - 2);
            self.xpath.truncate(outer);
        }
        // Data Collector drops the text that stands beside elements.
        if let Some(text) = element.text().filter(|_| lists.is_empty() || !self.lenient) {
            let key = if lists.contains_key(TEXT) { "text|value" } else { TEXT };
            self.note_xpath(key, ["", ""])?;
            fields.push((key.into(), text.into()));
        }
        Ok(fields
            .into_iter()
            .chain(lists.into_iter().map(|(name, list)| (name, Value::List(list))))
            .collect::<Map>()
            .into())
    }

    fn note_xpath(&mut self, key: &str, [mark, name]: [&str; 2]) -> Result<(), String> {
        if !self.layout.xpaths {
            return Ok(());
        }
        self.xpath_bytes += self.xpath.len() + size_of_val(self.steps.as_slice());
        if self.xpath_bytes > MAX_XPATHS {
            return Err("The record's XPaths take over 64 MiB. Turn them off, or choose a smaller element.".to_owned());
        }
        let path = [self.steps.as_slice(), &[Step::Key(key.into())]].concat();
        self.attributes.push((path.as_slice().into(), XPATH.into(), format_compact!("{}{mark}{name}", self.xpath)));
        Ok(())
    }
}

fn identity(element: &XmlElement) -> (Option<&str>, &str) {
    (element.namespace.as_deref(), split_name(&element.name).1)
}
