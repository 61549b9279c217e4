//! One element as a tree, with its namespaces resolved.

use std::sync::Arc;

use compact_str::CompactString;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{MAX_DEPTH, MAX_NAMESPACES, declared_prefix, is_xml_name, split_name};

#[derive(Debug, Default)]
pub struct XmlElement {
    /// As written, with its prefix.
    pub name: CompactString,
    pub namespace: Option<Arc<str>>,
    /// These include the declarations of namespaces.
    pub attributes: Vec<XmlAttribute>,
    pub children: Vec<XmlNode>,
}

#[derive(Debug)]
pub struct XmlAttribute {
    pub name: CompactString,
    pub namespace: Option<Arc<str>>,
    pub value: CompactString,
}

#[derive(Debug)]
pub enum XmlNode {
    Element(XmlElement),
    /// All that is between two tags.
    Text {
        text: CompactString,
        is_all_cdata: bool,
    },
}

pub(super) enum Flaw {
    /// The tags do not pair up, so where the next element starts is unknown.
    Structure(String),
    Content(String),
}

impl From<Flaw> for String {
    fn from(flaw: Flaw) -> String {
        let (Flaw::Structure(message) | Flaw::Content(message)) = flaw;
        message
    }
}

/// The prefixes that the open elements declare, outermost first.
#[derive(Default)]
pub(super) struct Scope(pub Vec<(CompactString, Arc<str>)>);

impl Scope {
    /// Reads a start tag, and adds what it declares.
    fn enter(&mut self, tag: &BytesStart) -> Result<XmlElement, String> {
        let mut element = XmlElement { name: checked_name(tag.name().0)?, ..XmlElement::default() };
        for attribute in tag.attributes() {
            let invalid = |reason: String| format!("An attribute of <{}> is not valid: {reason}.", element.name);
            let attribute = attribute.map_err(|error| invalid(error.to_string()))?;
            let value =
                attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| invalid(error.to_string()))?;
            if let Some(prefix) = declared_prefix(attribute.key.0) {
                self.0.push((prefix.into(), value.as_ref().into()));
            }
            let name = checked_name(attribute.key.0)?;
            element.attributes.push(XmlAttribute { name, namespace: None, value: value.into() });
        }
        if self.0.len() > MAX_NAMESPACES {
            return Err(format!("Over {MAX_NAMESPACES} namespaces are declared."));
        }
        element.namespace = self.resolve(&element.name)?;
        for attribute in &mut element.attributes {
            if !matches!(split_name(&attribute.name).0, "" | "xmlns") {
                attribute.namespace = self.resolve(&attribute.name)?;
            }
        }
        Ok(element)
    }

    /// The same, given the text from `<` to `>`.
    pub fn enter_text(&mut self, tag: &str) -> Result<XmlElement, String> {
        match Reader::from_str(tag).read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => self.enter(&tag),
            _ => Err("A tag is not valid. For `<` itself, write `&lt;`.".to_owned()),
        }
    }

    fn resolve(&self, name: &str) -> Result<Option<Arc<str>>, String> {
        let prefix = split_name(name).0;
        match self.0.iter().rfind(|(declared, _)| declared == prefix) {
            Some((_, uri)) => Ok((!uri.is_empty()).then(|| uri.clone())),
            None if prefix.is_empty() => Ok(None),
            None if prefix == "xml" => Ok(Some("http://www.w3.org/XML/1998/namespace".into())),
            None => Err(format!("The prefix of `{name}` is not declared. Add `xmlns:{prefix}` to the document.")),
        }
    }
}

impl XmlElement {
    /// The root of a whole document. The error says what is wrong with it.
    pub fn parse(document: &str) -> Result<XmlElement, String> {
        Ok(Self::parse_in(document, &mut Scope::default())?)
    }

    /// May leave more in the scope than it found.
    pub(super) fn parse_in(text: &str, scope: &mut Scope) -> Result<XmlElement, Flaw> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        // The first stands for the document. Beside each is the size of the scope outside it.
        let (mut current, mut outer) = (XmlElement::default(), Vec::new());
        loop {
            match reader.read_event().map_err(syntax_flaw)? {
                Event::Start(_) if outer.len() == MAX_DEPTH => {
                    return Err(Flaw::Content(format!("Elements nest over {MAX_DEPTH} levels deep.")));
                }
                Event::Start(tag) => {
                    let declared = scope.0.len();
                    let element = scope.enter(&tag).map_err(Flaw::Content)?;
                    outer.push((std::mem::replace(&mut current, element), declared));
                }
                Event::End(_) => {
                    let Some((parent, declared)) = outer.pop() else { continue };
                    scope.0.truncate(declared);
                    let element = std::mem::replace(&mut current, parent);
                    current.children.push(XmlNode::Element(element));
                }
                Event::Text(text) => current.push_text(&text.xml10_content(), false),
                Event::CData(text) => current.push_text(&text.xml10_content(), true),
                Event::GeneralRef(reference) => current.push_text(&resolve(&reference)?, false),
                Event::Eof if outer.is_empty() => return current.into_root(),
                Event::Eof => return Err(Flaw::Structure(unclosed(&current.name))),
                Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => {}
            }
        }
    }

    pub fn elements(&self) -> impl Iterator<Item = &XmlElement> {
        self.children
            .iter()
            .filter_map(|child| if let XmlNode::Element(element) = child { Some(element) } else { None })
    }

    /// Its own text, joined, unless that is only white space outside CDATA.
    pub fn text(&self) -> Option<CompactString> {
        let runs = self.children.iter().filter_map(|child| match child {
            XmlNode::Text { text, is_all_cdata } if *is_all_cdata || !text.trim_ascii().is_empty() => {
                Some(text.as_str())
            }
            _ => None,
        });
        Some(runs.collect::<CompactString>()).filter(|text| !text.is_empty())
    }

    fn push_text(&mut self, more: &str, is_cdata: bool) {
        match self.children.last_mut() {
            Some(XmlNode::Text { text, is_all_cdata }) => {
                text.push_str(more);
                *is_all_cdata &= is_cdata;
            }
            _ => self.children.push(XmlNode::Text { text: more.into(), is_all_cdata: is_cdata }),
        }
    }

    fn into_root(self) -> Result<XmlElement, Flaw> {
        let flaw = match (self.text(), self.elements().count()) {
            (None, 1) => None,
            (None, 0) => Some(NO_ROOT),
            (None, _) => Some(SECOND_ROOT),
            (Some(_), _) => Some(STRAY_TEXT),
        };
        let mut roots = self.children.into_iter().filter_map(|child| match child {
            XmlNode::Element(element) if flaw.is_none() => Some(element),
            _ => None,
        });
        roots.next().ok_or_else(|| Flaw::Structure(flaw.unwrap_or(NO_ROOT).to_owned()))
    }
}

pub(super) const NO_ROOT: &str = "There is no element, so this is not XML.";
pub(super) const SECOND_ROOT: &str = "There is a second root element. Put one element round them all.";
pub(super) const STRAY_TEXT: &str = "There is text outside the root element. Check the data format.";

pub(super) fn unclosed(name: &str) -> String {
    format!("The XML ends before <{name}> is closed. It may have been cut short.")
}

fn checked_name(name: &str) -> Result<CompactString, String> {
    let invalid = || format!("`{name}` is not a name that XML allows. For `<` itself, write `&lt;`.");
    is_xml_name(name).then(|| name.into()).ok_or_else(invalid)
}

fn syntax_flaw(error: quick_xml::Error) -> Flaw {
    match error {
        quick_xml::Error::IllFormed(quick_xml::errors::IllFormedError::UnclosedReference) => {
            Flaw::Content("An `&` starts no reference. For the character itself, write `&amp;`.".to_owned())
        }
        _ => Flaw::Structure(format!("The XML is not well formed: {error}.")),
    }
}

fn resolve(reference: &BytesRef) -> Result<CompactString, Flaw> {
    let name: &str = reference;
    let text = match reference.resolve_char_ref() {
        Ok(Some(letter)) => Some([letter].into_iter().collect()),
        _ => resolve_xml_entity(name).map(CompactString::from),
    };
    let unknown = || format!("`&{name};` is not one of XML's own entities, and no other is expanded. Write its text.");
    text.ok_or_else(|| Flaw::Content(unknown()))
}
