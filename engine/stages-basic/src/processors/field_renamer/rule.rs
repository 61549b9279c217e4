//! One rule of Field Renamer: which fields it matches, and where each is to go.

use std::error::Error;

use millrace_model::Scope;
use millrace_model::expression::contains_expression;
use millrace_record::expression::{self, Environment, Expression};
use millrace_record::java::Regex;
use millrace_record::{FieldPath, Record, RecordError, Step, Value};
use millrace_stage::form::{Kind, Setting};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Choice, Context, Form, Json, SettingError};

use crate::processors::{GROWTH_LIMIT, too_large};

#[derive(Form)]
pub struct Row {
    /// A regular expression is Java's, and must match a whole path. There, a name with anything but letters, digits
    /// and `_` is in single quotes, `/*` is any name and `[*]` any index. `/(*)` and `[(*)]` make groups of them.
    #[setting(default = "path")]
    find_by: FindBy,
    /// The field to rename, or a pattern for the fields.
    #[setting(required, example = "/old_name")]
    from: String,
    /// The new path. `$1` stands for a group of the regular expression, also in an expression, as in
    /// `/${str:toLower('$1')}`.
    #[setting(required, example = "/new_name")]
    to: Target,
}

#[derive(Clone, Copy, Choice)]
enum FindBy {
    Path,
    #[choice(label = "Regular expression")]
    Regex,
}

impl Row {
    pub fn translate(row: &mut Translation) {
        let source = ["fromFieldExpression", "fromField"];
        if row.has(source) {
            let text = row.get_text(source, "");
            let is_listed = FieldPath::parse(&text).is_ok_and(|path| !path.is_root() && path.to_string() == text);
            let has_class = text.contains('\'') && text.contains('[');
            let is_literal = is_listed && !has_class && !text.contains(|mark| r".$^*+?(){}\".contains(mark));
            row.set("find_by", if is_literal { "path" } else { "regex" });
            row.text("from", source, "");
            row.text("to", ["toFieldExpression", "toField"], "");
        }
    }
}

/// A path whose expressions wait until the groups are filled in.
struct Target(String);

impl Setting for Target {
    fn kind() -> Kind {
        Kind::Text
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        as_text(value).map(Self).ok_or_else(|| SettingError::new("", "This must be a path, not a list or a map."))
    }
}

impl Target {
    fn resolve(&self, groups: &[&str], environment: &Environment) -> Result<FieldPath, Box<dyn Error>> {
        let is_expression = contains_expression(&self.0);
        let filled = self.fill(groups, is_expression);
        if !is_expression {
            return Ok(FieldPath::parse(&filled)?);
        }
        let compiled = Expression::compile(&filled, environment, Scope::Start)?;
        Ok(FieldPath::parse(&compiled.text_in(expression::Context::start())?)?)
    }

    /// A group comes from a record, so in an expression it goes in as a string literal and never as code.
    fn fill(&self, groups: &[&str], is_expression: bool) -> String {
        let mut filled = String::new();
        let (mut in_code, mut quote) = (false, None);
        let mut letters = self.0.chars().peekable();
        while let Some(letter) = letters.next() {
            let number = letters.peek().filter(|_| letter == '$').and_then(|next| next.to_digit(10));
            if let Some(&group) = number.and_then(|number| groups.get(number as usize)) {
                letters.next();
                let escaped = |quote: char| group.replace('\\', r"\\").replace(quote, &format!("\\{quote}"));
                filled += &match quote {
                    Some(quote) => escaped(quote),
                    None if !is_expression || group.parse::<u64>().is_ok() => group.to_owned(),
                    None if in_code => format!("'{}'", escaped('\'')),
                    None => format!("${{'{}'}}", escaped('\'')),
                };
                continue;
            }
            filled.push(letter);
            match (letter, quote) {
                ('\\', Some(_)) => filled.extend(letters.next()),
                (_, Some(open)) if letter == open => quote = None,
                ('\'' | '"', None) if in_code => quote = Some(letter),
                ('$', None) if letters.peek() == Some(&'{') => in_code = true,
                ('}', None) => in_code = false,
                _ => {}
            }
        }
        filled
    }
}

#[derive(Clone)]
pub struct Move {
    pub from: FieldPath,
    pub to: FieldPath,
}

pub struct Rule {
    /// As the user wrote it.
    pub source: String,
    finder: Finder,
}

enum Finder {
    Fixed(Move),
    Pattern { regex: Regex, to: Target, environment: Environment },
}

impl Rule {
    pub fn compile(Row { find_by, from: source, to }: Row, context: &Context) -> Result<Self, SettingError> {
        let environment = &context.environment;
        let finder = match find_by {
            FindBy::Path => {
                let hint = |error| format!("{error} To use a pattern, find by regular expression.");
                let from = FieldPath::parse(&source).map_err(|error| SettingError::new("from", hint(error)))?;
                let to = to.resolve(&[&source], environment).map_err(|error| SettingError::new("to", error))?;
                Finder::Fixed(Move { from, to })
            }
            FindBy::Regex => {
                let refuse = |error| SettingError::new("from", error).with_code("FIELD_RENAMER_02");
                let regex = path_regex(&source).map_err(refuse)?;
                Finder::Pattern { regex, to, environment: environment.clone() }
            }
        };
        Ok(Self { source, finder })
    }

    /// The one move of a rule that names a path.
    pub fn fixed(&self) -> Option<&Move> {
        match &self.finder {
            Finder::Fixed(only) => Some(only),
            Finder::Pattern { .. } => None,
        }
    }

    pub fn moves_in(&self, record: &Record) -> Result<Vec<Move>, RecordError> {
        let (regex, to, environment) = match &self.finder {
            Finder::Fixed(only) => return Ok(record.get(&only.from).map(|_| only.clone()).into_iter().collect()),
            Finder::Pattern { regex, to, environment } => (regex, to, environment),
        };
        let mut paths = Vec::new();
        list_paths(&record.value, &FieldPath::default(), &mut paths, &mut 0)?;
        let mut moves = Vec::new();
        for from in paths {
            let listed = from.to_string();
            let failed = |reason: &dyn Error| {
                RecordError::new("FIELD_RENAMER_04", format!("No new path can be made for {listed}. {reason}"))
            };
            if let Some(spans) = regex.match_groups(&listed).map_err(|error| failed(&error))? {
                let groups: Vec<_> = spans.into_iter().map(|span| span.map_or("", |span| &listed[span])).collect();
                moves.push(Move { from, to: to.resolve(&groups, environment).map_err(|error| failed(&*error))? });
            }
        }
        Ok(moves)
    }
}

/// Each field comes before its children. A list's items come last first, so that moving one shifts none to come.
fn list_paths(
    value: &Value,
    path: &FieldPath,
    paths: &mut Vec<FieldPath>,
    bytes: &mut usize,
) -> Result<(), RecordError> {
    let mut children: Vec<_> = value.children().collect();
    if let Value::List(_) = value {
        children.reverse();
    }
    let size = |step: &Step| size_of::<Step>() + if let Step::Key(name) = step { name.len() } else { 0 };
    for (step, child) in children {
        let path = path.child(step);
        *bytes += path.steps().iter().map(size).sum::<usize>();
        if *bytes > GROWTH_LIMIT {
            return Err(too_large("Matching the paths of"));
        }
        paths.push(path.clone());
        list_paths(child, &path, paths, bytes)?;
    }
    Ok(())
}

/// Gives the wildcards and indexes of a path, and a `|` in a quoted name, the meaning that they have in a path.
fn path_regex(source: &str) -> Result<Regex, millrace_record::java::Error> {
    const REWRITES: [(&str, &str); 3] =
        [(r"\[(\(?)\*(\)?)\]", r"\\[$1\\d+$2\\]"), (r"\[(\(?\d+\)?)\]", r"\\[$1\\]"), (r"/(\(?)\*", r"/$1[^/\\[]+")];
    let mut pattern = source.to_owned();
    for (wildcard, meaning) in REWRITES {
        pattern = Regex::compile(wildcard)?.replace_all(&pattern, meaning, usize::MAX)?.into_owned();
    }
    let piece = |(at, piece): (usize, &str)| if at % 2 == 1 { piece.replace('|', r"\|") } else { piece.to_owned() };
    Regex::compile(&pattern.split('\'').enumerate().map(piece).collect::<Vec<_>>().join("'"))
}
