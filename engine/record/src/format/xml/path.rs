//! The part of XPath that picks the elements which become records.

use super::{XmlElement, is_xml_name, split_name};

/// The default picks the root.
#[derive(Debug, Clone)]
pub struct ElementPath {
    text: String,
    /// One for each level, from the root.
    steps: Vec<PathStep>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct PathStep {
    /// `None` is any.
    local_name: Option<String>,
    /// `None` is any, and empty is none.
    namespace: Option<String>,
    predicate: Option<Predicate>,
}

#[derive(Debug, Clone)]
enum Predicate {
    /// From 1.
    Position(usize),
    /// A value of `*` is any.
    Attribute { name: String, value: String },
}

impl Default for ElementPath {
    fn default() -> Self {
        Self { text: String::new(), steps: vec![PathStep::default()] }
    }
}

impl ElementPath {
    /// Blank text is the root, and a bare name is the root's children of that name in any namespace.
    /// `namespaces` pairs prefixes with URIs.
    pub fn parse(text: &str, namespaces: &[(String, String)]) -> Result<ElementPath, String> {
        let text = text.trim();
        let mut is_quoted = false;
        let steps = match text.strip_prefix('/') {
            None if text.is_empty() => return Ok(Self::default()),
            None if !is_xml_name(text) => {
                return Err(format!("`{text}` is neither an element's name nor a path that starts with `/`."));
            }
            None => {
                let step = PathStep::parse(text, namespaces)?;
                vec![PathStep::default(), PathStep { namespace: step.namespace.filter(|uri| !uri.is_empty()), ..step }]
            }
            Some(path) => {
                let steps = path.trim_end_matches('/').split(|letter| {
                    is_quoted ^= matches!(letter, '\'' | '"');
                    letter == '/' && !is_quoted
                });
                steps.map(|step| PathStep::parse(step, namespaces)).collect::<Result<_, _>>()?
            }
        };
        Ok(Self { text: text.to_owned(), steps })
    }

    pub fn is_root(&self) -> bool {
        self.text.is_empty()
    }

    pub(super) fn steps(&self) -> &[PathStep] {
        &self.steps
    }

    /// What to say of a document with elements of which none matched, unless a predicate may be why.
    pub(super) fn mismatch(&self) -> Option<String> {
        let advice = "Check its spelling, its depth and its namespace";
        let is_plain = self.steps.iter().all(|step| step.predicate.is_none());
        is_plain.then(|| format!("No element matches the record element `{}`. {advice}.", self.text))
    }
}

impl PathStep {
    fn parse(text: &str, namespaces: &[(String, String)]) -> Result<PathStep, String> {
        let (name, predicate) = text.split_once('[').map_or((text, None), |(name, rest)| (name, Some(rest)));
        let invalid = || format!("`{text}` has a predicate that is not like `[2]` or `[@name='value']`.");
        let predicate = predicate.map(|rest| Predicate::parse(rest).ok_or_else(invalid)).transpose()?;
        let (prefix, local_name) = split_name(name);
        let namespace = match namespaces.iter().find(|(known, _)| known == prefix) {
            _ if name == "*" => return Ok(PathStep { predicate, ..PathStep::default() }),
            _ if name.is_empty() => return Err("`//` is not supported. Name each level, or write `*`.".to_owned()),
            _ if !is_xml_name(name) => return Err(format!("`{name}` is not a name that XML allows.")),
            Some((_, uri)) => uri.clone(),
            None if prefix.is_empty() => String::new(),
            None => return Err(format!("The prefix `{prefix}` has no URI. Add it to the namespaces.")),
        };
        Ok(PathStep { local_name: Some(local_name.to_owned()), namespace: Some(namespace), predicate })
    }

    /// `seen` counts the elements of this name.
    pub fn matches(&self, element: &XmlElement, seen: &mut usize) -> bool {
        let is_named = self.local_name.as_ref().is_none_or(|name| name == split_name(&element.name).1)
            && self.namespace.as_ref().is_none_or(|uri| uri == element.namespace.as_deref().unwrap_or_default());
        *seen += usize::from(is_named);
        is_named
            && match &self.predicate {
                None => true,
                Some(Predicate::Position(position)) => position == seen,
                Some(Predicate::Attribute { name, value }) => element.attributes.iter().any(|attribute| {
                    (attribute.name == name || split_name(&attribute.name).1 == name)
                        && (value == "*" || attribute.value == value)
                }),
            }
    }
}

impl Predicate {
    /// From just after the `[`.
    fn parse(text: &str) -> Option<Predicate> {
        let text = text.strip_suffix(']')?;
        let Some(test) = text.strip_prefix('@') else { return text.parse().ok().map(Predicate::Position) };
        let (name, quoted) = test.split_once('=').filter(|(name, _)| is_xml_name(name))?;
        let unquote = |quote| quoted.strip_prefix(quote)?.strip_suffix(quote).filter(|value| !value.contains(quote));
        let value = unquote('\'').or_else(|| unquote('"'))?;
        Some(Predicate::Attribute { name: name.to_owned(), value: value.to_owned() })
    }
}
