//! Text with expressions, evaluated part by part so that what comes from a record can be quoted.

use std::sync::Arc;

use millrace_model::expression::{self as syntax, NodeKind};
use millrace_model::{Scope, codes, scalar_text, secrets};
use millrace_record::Record;
use millrace_record::expression::{self, CompileError, Environment, Expression};
use millrace_stage::form::{Kind, Setting};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Context, Json, SettingError};

/// The page number or offset that is being asked for.
pub const START_AT: &str = "startAt";
pub const MISPLACED_CREDENTIAL: &str = "credential:get works only in a secret setting, such as a secret header.";
const URL_ENCODE: &str = "str:urlEncode";

/// Beside a record and the time, it can use one number that the stage supplies.
#[derive(Clone, Default)]
pub struct Template {
    parts: Vec<Part>,
    variable: &'static str,
    environment: Environment,
}

#[derive(Clone)]
enum Part {
    Text(String),
    Code { expression: Expression, trust: Trust, uses_number: bool },
}

/// Who chose a piece of text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trust {
    Author,
    Record,
    /// A record, through `str:urlEncode`.
    Encoded,
}

#[derive(Clone, Copy, Default)]
pub struct Scene<'a> {
    pub record: Option<&'a Record>,
    pub number: Option<i64>,
}

impl Template {
    pub fn read_with(variable: &'static str, value: &Json, context: &Context) -> Result<Self, SettingError> {
        let text = scalar_text(value).ok_or_else(|| SettingError::new("", "This must be text."))?;
        let mut template = Self { parts: Vec::new(), variable, environment: context.environment.clone() };
        template.parts = split(&text).into_iter().map(|part| template.part(part)).collect::<Result<_, _>>()?;
        Ok(template)
    }

    fn part(&self, text: &str) -> Result<Part, SettingError> {
        if !syntax::contains_expression(text) {
            return Ok(Part::Text(text.to_owned()));
        }
        let bad = |message: String| SettingError::new("", message).with_code(codes::BAD_EXPRESSION);
        let tree = syntax::Template::parse(text).map_err(|error| bad(error.message))?;
        for call in tree.calls() {
            if call.name == "credential:get" {
                return Err(SettingError::new("", MISPLACED_CREDENTIAL));
            }
            if expression::unsupported_functions().iter().any(|name| name == call.name) {
                return Err(SettingError::new("", format!("Function {}", call.name)).with_code(codes::UNSUPPORTED));
            }
        }
        let stand_in = (!self.environment.parameters.contains_key(self.variable)).then_some(0);
        let expression = self.compile(text, stand_in).map_err(|error| bad(error.message))?;
        let trust = match &tree.parts[..] {
            _ if !expression.depends_on_record() => Trust::Author,
            [syntax::Part::Expression(node)] if is_encoded(&node.kind) => Trust::Encoded,
            _ => Trust::Record,
        };
        Ok(Part::Code { expression, trust, uses_number: tree.names().iter().any(|it| it.name == self.variable) })
    }

    fn compile(&self, text: &str, number: Option<i64>) -> Result<Expression, CompileError> {
        let mut environment = self.environment.clone();
        if let Some(number) = number {
            Arc::make_mut(&mut environment.parameters).insert(self.variable.to_owned(), format!("${{{number}}}"));
        }
        Expression::compile(text, &environment, Scope::PathTemplate)
    }

    /// An error may quote the record.
    pub fn pieces(&self, scene: Scene) -> Result<Vec<(String, Trust)>, String> {
        let context = scene.record.map_or_else(expression::Context::start, expression::Context::record);
        let context = context.at(jiff::Timestamp::now().as_millisecond(), &self.environment.time_zone);
        let piece = |part: &Part| match part {
            Part::Text(text) => Ok((text.clone(), Trust::Author)),
            Part::Code { expression, trust, uses_number } => {
                let text = match scene.number.filter(|_| *uses_number) {
                    None => expression.text_in(context),
                    number => self.compile(expression.text(), number).map_err(|error| error.message)?.text_in(context),
                };
                text.map(|text| (text.into(), *trust)).map_err(|error| error.to_string())
            }
        };
        self.parts.iter().map(piece).collect()
    }

    pub fn text(&self, scene: Scene) -> Result<String, String> {
        Ok(self.pieces(scene)?.into_iter().map(|(text, _)| text).collect())
    }

    /// As JSON, in which a record's value cannot end the string that it stands in.
    pub fn json(&self, scene: Scene) -> Result<String, String> {
        let (mut json, mut in_string, mut is_escaped) = (String::new(), false, false);
        for (text, trust) in self.pieces(scene)? {
            if trust == Trust::Author {
                for letter in text.chars() {
                    in_string ^= letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                }
            } else if in_string {
                let quoted = Json::from(text).to_string();
                json.push_str(&quoted[1..quoted.len() - 1]);
                continue;
            }
            json.push_str(&text);
        }
        Ok(json)
    }

    pub fn starts_with_text(&self) -> bool {
        matches!(self.parts.first(), Some(Part::Text(_)))
    }

    pub fn uses_number(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Code { uses_number: true, .. }))
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Code { expression, .. } = part { Some(expression) } else { None })
    }
}

impl Setting for Template {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, _: &Kind, context: &Context) -> Result<Self, SettingError> {
        Self::read_with(START_AT, value, context)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.parts.is_empty()
    }
}

fn is_encoded(node: &NodeKind) -> bool {
    matches!(node, NodeKind::Call { name, .. } if name == URL_ENCODE)
}

/// Into runs of plain text and single expressions. One that is malformed takes all the rest.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while !text.is_empty() {
        let mut ends = text.match_indices('}').map(|(at, _)| at + 1);
        let end = match text.find("${") {
            Some(0) => ends.find(|&end| syntax::Template::parse(&text[..end]).is_ok()),
            start => start,
        };
        let (part, rest) = text.split_at(end.unwrap_or(text.len()));
        parts.push(part);
        text = rest;
    }
    parts
}

/// Whether it reads a parameter that is named like a password.
pub fn mentions_secret(expression: &Expression) -> bool {
    syntax::Template::parse(expression.text())
        .is_ok_and(|tree| tree.names().iter().any(|it| secrets::is_secret_name(it.name)))
}

/// `YYYY()` and its kin use the pipeline's time zone here, and the stage's own in Data Collector.
pub fn translate_zone(from: &mut Translation, settings: &[&str]) {
    let uses_calendar = |setting: &&str| {
        syntax::Template::parse(&from.get_text(*setting, ""))
            .is_ok_and(|tree| tree.calls().iter().any(|call| !call.name.contains(':') && call.arguments == 0))
    };
    if from.get_text("timeZoneID", "UTC") != "UTC" && settings.iter().any(uses_calendar) {
        from.unsupported("A time zone for the expressions of one stage", "timeZoneID");
    }
}
