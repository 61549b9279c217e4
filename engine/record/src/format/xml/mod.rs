//! XML: a record for each document, or for each element that a path picks. No entity is ever fetched or expanded.

mod fields;
mod path;
mod read;
mod scan;
mod tree;
mod write;

pub use path::ElementPath;
pub(super) use read::XmlParser;
pub use tree::{XmlAttribute, XmlElement, XmlNode};
pub use write::WriteXml;

/// How many elements may be open at once.
const MAX_DEPTH: usize = 100;
/// How many namespaces may be in use.
const MAX_NAMESPACES: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct ReadXml {
    pub records: ElementPath,
    /// Puts each record's fields under its element's name.
    pub keep_element_name: bool,
    /// Makes XML's attributes those of fields, rather than fields.
    pub field_attributes: bool,
    /// Gives each value an `xpath` attribute.
    pub xpaths: bool,
    /// Names by a namespace's first prefix, or by `ns1`, `ns2` and so on, rather than as written.
    pub prefix_namespaces: bool,
    /// Otherwise any number of documents may follow one another.
    pub one_document: bool,
}

/// Whether XML allows this as the name of an element or an attribute.
pub fn is_xml_name(name: &str) -> bool {
    let starts = |letter: char| letter.is_alphabetic() || letter == '_';
    let continues =
        |letter: char| starts(letter) || letter.is_ascii_digit() || "-.·".contains(letter) || is_mark(letter);
    name.splitn(2, ':').all(|part| part.starts_with(starts) && part.chars().all(continues))
}

/// Accents and the signs of other scripts, which are not all letters.
fn is_mark(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{1FFF}' | '\u{3001}'..='\u{D7FF}')
}

fn split_name(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

/// The prefix that an attribute declares, which is empty for the default namespace.
fn declared_prefix(attribute: &str) -> Option<&str> {
    if attribute == "xmlns" { Some("") } else { attribute.strip_prefix("xmlns:") }
}
