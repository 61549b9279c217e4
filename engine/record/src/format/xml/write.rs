//! Writes fields as elements. A list repeats its element, and the shapes that reading makes become XML again.

use std::collections::HashMap;
use std::fmt::Write;

use super::fields::{ATTRIBUTE, DECLARATION, FIELD_ATTRIBUTE, TEXT, XPATH};
use super::{declared_prefix, is_xml_name, split_name};
use crate::format::writer::with_plain_text;
use crate::format::{Charset, WriteOptions};
use crate::{Record, RecordError, Step, Value};

#[derive(Debug, Clone, Default)]
pub struct WriteXml {
    /// Holds all the records. If it is empty, each record is a document.
    pub root_element: String,
    /// Holds each record's fields. If it is empty, a record must have one field, which is its element.
    pub record_element: String,
    pub pretty: bool,
}

impl WriteXml {
    pub(in crate::format) fn ending(&self) -> String {
        if self.root_element.is_empty() { String::new() } else { format!("</{}>\n", self.root_element) }
    }

    pub(in crate::format) fn write(
        &self,
        record: &Record,
        options: &WriteOptions,
        is_first: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<(), RecordError> {
        let (name, value, steps) = self.element_of(&record.value)?;
        let mut attributes = HashMap::<_, Vec<_>>::new();
        for (path, name, value) in record.all_field_attributes() {
            attributes.entry(path.steps()).or_default().push((name, value));
        }
        // In Data Collector, the record's root field may declare namespaces for the element inside it.
        if !steps.is_empty()
            && let Some(outer) = attributes.remove([].as_slice())
        {
            let own = attributes.entry(steps.as_slice()).or_default();
            let is_needed = |name| declared_prefix(name).is_some() && own.iter().all(|(own, _)| *own != name);
            let needed: Vec<_> = outer.into_iter().filter(|(name, _)| is_needed(*name)).collect();
            own.extend(needed);
        }
        let (text, prefixes) = Default::default();
        let mut out = Printer { text, options, pretty: self.pretty, attributes, steps: steps.clone(), prefixes };
        let is_document = self.root_element.is_empty();
        if is_document || is_first {
            let (encoding, standalone) =
                (options.charset.name(), if options.lenient { " standalone=\"no\"" } else { "" });
            let _ = write!(out.text, r#"<?xml version="1.0" encoding="{encoding}"{standalone}?>"#);
            out.end_line();
            if !is_document {
                out.text.extend(["<", &self.root_element, ">"]);
                out.end_line();
            }
        }
        out.element(name, value, usize::from(!is_document))?;
        bytes.extend_from_slice(out.text.as_bytes());
        Ok(())
    }

    fn element_of<'a>(&'a self, root: &'a Value) -> Result<(&'a str, &'a Value, Vec<Step>), RecordError> {
        let refuse = |code, cause: &str| Err(RecordError::new(code, format!("{cause}. Name a record element.")));
        match (root, root.as_map().and_then(|fields| fields.get_index(0).filter(|_| fields.len() == 1))) {
            (Value::List(_), _) => Err(RecordError::new("XML_GENERATOR_00", "The record is a list. Put it in a map.")),
            _ if !self.record_element.is_empty() => Ok((&self.record_element, root, Vec::new())),
            (_, Some((_, Value::List(_)))) => refuse("XML_GENERATOR_05", "The record's one field is a list"),
            (_, Some((name, value))) => Ok((name, value, vec![Step::Key(name.clone())])),
            (Value::Map(_) | Value::ListMap(_), _) => refuse("XML_GENERATOR_04", "The record has not just one field"),
            _ => refuse("XML_GENERATOR_00", "The record is not a map"),
        }
    }
}

struct Printer<'a> {
    text: String,
    options: &'a WriteOptions,
    pretty: bool,
    attributes: HashMap<&'a [Step], Vec<(&'a str, &'a str)>>,
    /// The path of the field being written.
    steps: Vec<Step>,
    /// Those that the open elements declare.
    prefixes: Vec<String>,
}

impl Printer<'_> {
    fn element(&mut self, name: &str, value: &Value, depth: usize) -> Result<(), RecordError> {
        if let Value::List(items) = value {
            return items.iter().enumerate().try_for_each(|(at, item)| self.inner(Step::Index(at), name, item, depth));
        }
        let fields = || value.as_map().into_iter().flat_map(|fields| fields.iter());
        let children: Vec<_> = fields().filter(|(key, _)| attribute_name(key).is_none()).collect();
        let content = match children[..] {
            _ if value.as_map().is_none() => Some(value),
            [(key, text)] if key == TEXT && !self.options.lenient && !text.value_type().is_container() => Some(text),
            _ => None,
        };
        let outer_prefixes = self.prefixes.len();
        self.indent(depth);
        self.start_tag(name, value)?;
        match content {
            Some(content) if !content.is_null() => {
                self.text.push('>');
                self.escape(&self.plain(name, content)?, false)?;
                self.text.extend(["</", name, ">"]);
            }
            None if !children.is_empty() => {
                self.text.push('>');
                self.end_line();
                for (key, child) in children {
                    self.inner(Step::Key(key.clone()), key, child, depth + 1)?;
                }
                self.indent(depth);
                self.text.extend(["</", name, ">"]);
            }
            _ => self.text.push_str("/>"),
        }
        self.end_line();
        self.prefixes.truncate(outer_prefixes);
        Ok(())
    }

    fn inner(&mut self, step: Step, name: &str, value: &Value, depth: usize) -> Result<(), RecordError> {
        self.steps.push(step);
        self.element(name, value, depth)?;
        self.steps.pop();
        Ok(())
    }

    /// All but its `>`.
    fn start_tag(&mut self, name: &str, value: &Value) -> Result<(), RecordError> {
        let mut attributes = indexmap::IndexMap::new();
        for (key, text) in self.attributes.get(self.steps.as_slice()).into_iter().flatten() {
            if *key != XPATH || self.options.lenient {
                attributes.insert(key.strip_prefix(FIELD_ATTRIBUTE).unwrap_or(key), (*text).to_owned());
            }
        }
        for (key, field) in value.as_map().into_iter().flat_map(|fields| fields.iter()) {
            if let Some(attribute) = attribute_name(key).filter(|_| !field.is_null()) {
                attributes.insert(attribute, self.plain(key, field)?);
            }
        }
        self.prefixes.extend(attributes.keys().filter_map(|key| declared_prefix(key)).map(str::to_owned));
        self.check_name(name, "XML_GENERATOR_08")?;
        self.text.extend(["<", name]);
        for (key, text) in attributes {
            self.check_name(key, "XML_GENERATOR_07")?;
            self.text.extend([" ", key, "=\""]);
            self.escape(&text, true)?;
            self.text.push('"');
        }
        Ok(())
    }

    fn check_name(&self, name: &str, code: &'static str) -> Result<(), RecordError> {
        let prefix = split_name(name).0;
        if !is_xml_name(name) {
            return Err(RecordError::new(
                "XML_GENERATOR_06",
                format!("XML does not allow the name `{name}`. Rename it."),
            ));
        }
        if !matches!(prefix, "" | "xml" | "xmlns") && !self.prefixes.iter().any(|known| known == prefix) {
            let message = format!("The prefix of `{name}` is not declared. Add the field attribute `xmlns:{prefix}`.");
            return Err(RecordError::new(code, message));
        }
        Ok(())
    }

    fn plain(&self, name: &str, value: &Value) -> Result<String, RecordError> {
        let (mut text, lenient) = (String::new(), self.options.lenient && !matches!(value, Value::ByteArray(_)));
        let unfit = || format!("`{name}` is a {}, which XML cannot hold there. Remove it.", value.value_type());
        let written = with_plain_text(value, lenient, |plain| text.push_str(plain));
        written.map(|()| text).ok_or_else(|| RecordError::new("XML_GENERATOR_01", unfit()))
    }

    fn escape(&mut self, text: &str, is_attribute: bool) -> Result<(), RecordError> {
        let charset = self.options.charset;
        let is_lacking = |letter| charset != Charset::Utf8 && charset.encode(letter, &mut Vec::new()).is_none();
        for letter in text.chars() {
            match letter {
                '&' => self.text.push_str("&amp;"),
                '<' => self.text.push_str("&lt;"),
                '>' => self.text.push_str("&gt;"),
                '"' if is_attribute => self.text.push_str("&quot;"),
                '\t' | '\n' if !is_attribute => self.text.push(letter),
                ' '..='~' => self.text.push(letter),
                '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => {
                    let message = format!("XML cannot hold the character U+{:04X}. Remove it.", u32::from(letter));
                    return Err(RecordError::new("XML_GENERATOR_06", message));
                }
                _ if letter.is_control() || is_lacking(letter) => {
                    self.text.push_str(&format!("&#{};", u32::from(letter)))
                }
                _ => self.text.push(letter),
            }
        }
        Ok(())
    }

    fn indent(&mut self, depth: usize) {
        self.text.extend(std::iter::repeat_n("  ", if self.pretty { depth } else { 0 }));
    }

    fn end_line(&mut self) {
        self.text.extend(self.pretty.then_some('\n'));
    }
}

fn attribute_name(key: &str) -> Option<&str> {
    key.strip_prefix(ATTRIBUTE).or_else(|| key.strip_prefix(DECLARATION))
}
