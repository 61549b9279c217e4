//! A stage's settings, as far as they are known before it runs.

use millrace_model::expression::{Literal, NodeKind, Part, Template};
use millrace_model::secrets::{CREDENTIAL_PREFIX, REFERENCE_PREFIX};
use millrace_model::{ANY, Catalog, Field, Kind, Parameters, Pipeline, Settings, scalar_text};

use crate::Json;

/// A setting that is inactive reads as blank.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    fields: &'a [Field],
    settings: &'a Settings,
    prefix: &'a str,
    document: &'a Pipeline,
    catalog: &'a Catalog,
}

impl<'a> Given<'a> {
    pub(crate) fn new(
        fields: &'a [Field],
        settings: &'a Settings,
        document: &'a Pipeline,
        catalog: &'a Catalog,
    ) -> Self {
        Self { fields, settings, prefix: "", document, catalog }
    }

    /// The pipeline's own settings.
    pub fn pipeline(&self) -> Self {
        Self::new(&self.catalog.pipeline_settings, &self.document.settings, self.document, self.catalog)
    }

    /// Those of a form that was flattened with this prefix.
    pub fn prefixed(&self, prefix: &'a str) -> Self {
        Self { prefix, ..*self }
    }

    pub fn engine_type(&self) -> millrace_model::EngineType {
        self.document.engine
    }

    /// With the parameters' values in place. Any other expression, and any secret, is [`ANY`].
    pub fn text(&self, name: &str) -> String {
        self.value(name).map(|(_, value)| self.resolved(value)).unwrap_or_default()
    }

    /// The items of a list that are not blank.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let items = self.value(name).and_then(|(_, value)| value.as_array()).into_iter().flatten();
        items.map(|item| self.resolved(item)).filter(|text| !text.is_empty()).collect()
    }

    /// The items of a text that has commas between them.
    pub fn listed(&self, name: &str) -> Vec<String> {
        self.text(name).split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    pub fn rows(&self, name: &str) -> Vec<Self> {
        let Some((Kind::Table { columns }, Json::Array(rows))) = self.value(name) else { return Vec::new() };
        let row = |settings| Self::new(columns, settings, self.document, self.catalog);
        rows.iter().filter_map(Json::as_object).map(row).collect()
    }

    /// What a setting that is evaluated for each record can give, where the list `allowed` may narrow that.
    pub fn one_of(&self, name: &str, allowed: &str) -> Vec<String> {
        let (text, allowed) = (self.text(name), self.texts(allowed));
        if text.contains(ANY) && !allowed.is_empty() { allowed } else { vec![text] }
    }

    fn value(&self, name: &str) -> Option<(&'a Kind, &'a Json)> {
        let field = self.fields.iter().find(|field| field.name.strip_prefix(self.prefix) == Some(name));
        debug_assert!(field.is_some(), "the form has no setting `{name}`");
        let field = field.filter(|field| field.kind != Kind::Secret && field.is_active(self.fields, self.settings))?;
        Some((&field.kind, field.value_in(self.settings)?))
    }

    fn resolved(&self, value: &Json) -> String {
        resolve(&scalar_text(value).unwrap_or_default(), &self.document.parameters).trim().to_owned()
    }
}

fn resolve(text: &str, parameters: &Parameters) -> String {
    let is_sealed = text.contains(REFERENCE_PREFIX) || text.contains(CREDENTIAL_PREFIX);
    let Some(Template { parts }) = Template::parse(text).ok().filter(|_| !is_sealed) else { return ANY.to_owned() };
    let known = |part| match part {
        Part::Text(text) => Some(text),
        Part::Expression(node) => match node.kind {
            NodeKind::Name(name) => Some(resolve(parameters.get(&name)?, &Parameters::new())),
            NodeKind::Literal(Literal::String(text)) => Some(text),
            NodeKind::Literal(Literal::Integer(number)) => Some(number.to_string()),
            _ => None,
        },
    };
    parts.into_iter().fold(String::new(), |text, part| match known(part) {
        Some(known) => text + &known,
        // Two in a row would read as a path's `**`.
        None if text.ends_with(ANY) => text,
        None => text + ANY,
    })
}
