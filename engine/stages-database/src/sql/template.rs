//! SQL with `${…}` in it. What a record gives is written as suits its place, so that it can never become SQL.

use jiff::tz::TimeZone;
use millrace_model::expression::{NodeKind, Part, Template};
use millrace_model::{Scope, scalar_text};
use millrace_record::expression::{self, Expression};
use millrace_record::{Record, Value};
use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError};

use super::place::{HOLE, Place};
use super::{Dialect, confine};

/// The setting. Parameters are the author's own, so they are part of the SQL.
#[derive(Default)]
pub struct SqlTemplate {
    /// With a [`HOLE`] for each of `values`.
    sql: String,
    values: Vec<Expression>,
}

/// A template whose places are known.
pub struct Statement {
    /// Each value, with the SQL before it.
    values: Vec<(String, Place, Expression)>,
    end: String,
    dialect: Dialect,
    zone: TimeZone,
}

impl SqlTemplate {
    /// If `is_trusted`, values are put in as they are.
    pub fn for_dialect(&self, dialect: Dialect, zone: TimeZone, is_trusted: bool) -> Result<Statement, SettingError> {
        let fault = |message: &str| SettingError::new("", message);
        let places = match is_trusted {
            true => vec![Place::Sql; self.values.len()],
            false => {
                confine(&self.sql, dialect).map_err(|reason| fault(&format!("It cannot be run: {reason}.")))?;
                Place::all_in(&self.sql, dialect).map_err(fault)?
            }
        };
        let mut pieces = self.sql.split(HOLE).map(str::to_owned);
        let end = pieces.next_back().unwrap_or_default();
        let values = pieces.zip(places).zip(&self.values).map(|((sql, place), value)| (sql, place, value.clone()));
        Ok(Statement { values: values.collect(), end, dialect, zone })
    }

    /// Whether a record gives all of it.
    pub fn is_one_value(text: &str) -> bool {
        let template = Template::parse(text.trim());
        template.is_ok_and(|it| it.parts.len() == 1 && it.calls().iter().any(|call| call.name.starts_with("record:")))
    }

    /// `text` has been compiled as a whole, so it parses and no parameter in it depends on itself.
    fn append(&mut self, mut text: &str, context: &Context) -> Result<(), SettingError> {
        while let Some(start) = text.find("${") {
            self.push_sql(&text[..start])?;
            let mut ends = text[start..].match_indices('}').map(|(at, _)| start + at + 1);
            let (end, template) = ends
                .find_map(|end| Some((end, Template::parse(&text[start..end]).ok()?)))
                .ok_or_else(|| SettingError::new("", "A `${` lacks its closing `}`."))?;
            let parameter = match &template.parts[..] {
                [Part::Expression(node)] if let NodeKind::Name(name) = &node.kind => {
                    context.environment.parameters.get(name.as_str())
                }
                _ => None,
            };
            let source = Json::from(&text[start..end]);
            let value = Expression::read(&source, &Self::kind(), context)?;
            match parameter {
                _ if !value.depends_on_record() && !value.varies() => {
                    let constant = value.text_in(expression::Context::start());
                    self.push_sql(&constant.map_err(|error| SettingError::new("", error))?)?;
                }
                Some(parameter) => self.append(parameter, context)?,
                None => {
                    self.sql.push(HOLE);
                    self.values.push(value);
                }
            }
            text = &text[end..];
        }
        self.push_sql(text)
    }

    fn push_sql(&mut self, sql: &str) -> Result<(), SettingError> {
        if sql.contains([HOLE, '\0']) {
            return Err(SettingError::new("", "It holds a character that no SQL can."));
        }
        self.sql.push_str(sql);
        Ok(())
    }
}

impl Setting for SqlTemplate {
    fn kind() -> Kind {
        Kind::Expression { scope: Scope::Record }
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        Expression::read(value, kind, context)?;
        let mut template = Self::default();
        template.append(&scalar_text(value).unwrap_or_default(), context).map(|()| template)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.sql.trim().is_empty()
    }
}

impl Statement {
    /// The error may quote the record.
    pub fn for_record(&self, record: &Record) -> Result<String, String> {
        let sql = self.with(|value| value.evaluate(record).map_err(|error| error.to_string()))?;
        confine(&sql, self.dialect).map(|()| sql).map_err(str::to_owned)
    }

    /// With a stand-in for each value, unless records decide more than values.
    pub fn sample(&self) -> Option<String> {
        let has_only_values = self.values.iter().all(|(_, place, _)| place.is_for_value(self.dialect));
        self.with(|_| Ok("0".into())).ok().filter(|_| has_only_values)
    }

    fn with(&self, evaluate: impl Fn(&Expression) -> Result<Value, String>) -> Result<String, String> {
        let mut sql = String::new();
        for (before, place, value) in &self.values {
            sql.push_str(before);
            place.write(&evaluate(value)?, self.dialect, &self.zone, &mut sql)?;
        }
        Ok(sql + &self.end)
    }
}
