//! What could be written at a caret.

use std::ops::Range;

use super::calls::takes_field_path;
use super::{Assistant, Syntax};
use crate::expression::{Lexeme, Piece, contains_expression, continues_name, is_name, scan};
use crate::secrets::{is_secret_name, referenced_id};
use crate::{FunctionDefinition, Scope};

/// A record can have thousands of fields. Typing on brings the others into the list.
pub const MAX_COMPLETIONS: usize = 200;

/// The function that a field's name is completed to.
const FIELD_READER: &str = "record:value";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Field,
    Parameter,
    Function,
    Constant,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    pub source: Source,
    pub label: String,
    /// A function's parameters in their parentheses, or a field's type.
    pub detail: String,
    pub summary: String,
    /// What `text` replaces.
    pub span: Range<usize>,
    pub text: String,
    /// Where the caret goes, counted from the start of `span`. It may lie beyond `text`.
    pub caret: usize,
}

impl Completion {
    fn new(source: Source, label: &str, detail: &str, span: &Range<usize>, text: String) -> Self {
        let (label, detail, caret) = (label.to_owned(), detail.to_owned(), text.len());
        Self { source, label, detail, summary: String::new(), span: span.clone(), text, caret }
    }
}

/// A path or a column, as the setting would have it, and its type.
type SeenField = (String, String);

impl Assistant<'_> {
    /// The best first. Unless the author has `asked`, there are some only where they are likely to be wanted.
    pub fn completions(&self, text: &str, caret: usize, fields: &[SeenField], asked: bool) -> Vec<Completion> {
        let pieces = scan(text);
        let before = &pieces[..pieces.partition_point(|piece| piece.span.start < caret)];
        let scope = self.scope_after(text, before);
        let mut found = match before.last().map(|piece| (piece.lexeme, &piece.span)) {
            Some((Lexeme::Quoted { is_closed }, span)) if caret < span.end || !is_closed => {
                self.in_quotes(text, span.start, caret, fields)
            }
            Some((Lexeme::Text | Lexeme::Closer, _)) | None => self.outside(text, caret, fields, asked),
            Some(_) => self.in_expression(text, before, caret, scope, fields, asked),
        };
        if !asked && matches!(found.as_slice(), [only] if only.text == text[only.span.clone()]) {
            found.clear();
        }
        found.truncate(MAX_COMPLETIONS);
        found
    }

    /// That of the expression which these pieces end in, or of a new one after them.
    fn scope_after(&self, text: &str, before: &[Piece]) -> Scope {
        let opener = before.iter().rfind(|piece| matches!(piece.lexeme, Lexeme::Opener | Lexeme::Closer));
        let is_filter =
            |piece: &Piece| piece.lexeme == Lexeme::Opener && text[..piece.span.start].trim_end().ends_with('[');
        match self.syntax {
            Syntax::Template(scope) => scope,
            Syntax::Path if opener.is_some_and(is_filter) => Scope::Field,
            Syntax::Path | Syntax::Loose | Syntax::Column | Syntax::Sql => Scope::Start,
        }
    }

    fn outside(&self, text: &str, caret: usize, fields: &[SeenField], asked: bool) -> Vec<Completion> {
        if matches!(self.syntax, Syntax::Path | Syntax::Column) && !contains_expression(text) {
            let whole =
                |(path, kind): &SeenField| Completion::new(Source::Field, path, kind, &(0..text.len()), path.clone());
            return ranked(fields.iter().map(whole), &text[..caret], Match::Anywhere);
        }
        let columns = if self.syntax == Syntax::Sql { in_sql(text, caret, fields, asked) } else { Vec::new() };
        if !asked || !columns.is_empty() {
            return columns;
        }
        let enclosed = |bare: Completion| {
            let caret = bare.caret + if bare.caret == bare.text.len() { "${}".len() } else { "${".len() };
            Completion { text: format!("${{{}}}", bare.text), caret, ..bare }
        };
        self.values(self.scope_after(text, &[]), &(caret..caret), fields, false).map(enclosed).collect()
    }

    fn in_quotes(&self, text: &str, opening: usize, caret: usize, fields: &[SeenField]) -> Vec<Completion> {
        let (quote, typed) = (&text[opening..=opening], &text[opening + 1..caret]);
        let Some(call) = self.call_at(text, caret) else { return Vec::new() };
        let looks_like_path = call.function.scope != Scope::Start && typed.starts_with('/');
        if !looks_like_path && !takes_field_path(&call.function, call.argument) {
            return Vec::new();
        }
        // The next quote may open another text, so only what could be the rest of a plain path is replaced.
        let after = text[caret..].trim_start_matches(|next| continues_name(next) || "/[]*".contains(next));
        let after = after.strip_prefix(quote).unwrap_or(after);
        let span = opening..text.len() - after.len();
        let ends_call = call.argument + 1 == call.function.parameters.len() && after.starts_with(')');
        let completion = |(path, kind): &SeenField| {
            let completion = Completion::new(Source::Field, path, kind, &span, quoted(path, quote));
            Completion { caret: completion.caret + usize::from(ends_call), ..completion }
        };
        ranked(fields.iter().map(completion), typed, Match::Anywhere)
    }

    fn in_expression(
        &self,
        text: &str,
        before: &[Piece],
        caret: usize,
        scope: Scope,
        fields: &[SeenField],
        asked: bool,
    ) -> Vec<Completion> {
        let start = self.start_of_word(text, caret);
        let (typed, after) = (&text[start..caret], text[caret..].trim_start_matches(continues_name));
        let previous = before.iter().rfind(|piece| piece.span.start < start && piece.lexeme != Lexeme::Space);
        let is_wanted = match previous.map(|piece| piece.lexeme) {
            Some(Lexeme::Opener) => true,
            // An operator or a key comes next.
            Some(Lexeme::Name | Lexeme::Constant | Lexeme::Quoted { .. } | Lexeme::Mark(')' | ']' | '.')) => false,
            _ => asked || !typed.is_empty(),
        };
        if !is_wanted || typed.starts_with(char::is_numeric) {
            return Vec::new();
        }
        let span = start..text.len() - after.len();
        let values = self.values(scope, &span, fields, after.trim_start().starts_with('('));
        ranked(values, typed, if asked { Match::Anywhere } else { Match::StartOfPart })
    }

    /// A colon is part of the word if it ends a function's prefix, as it does not in `a ? b:c`.
    fn start_of_word(&self, text: &str, caret: usize) -> usize {
        let name_start = |end: usize| text[..end].trim_end_matches(continues_name).len();
        let start = name_start(caret);
        let prefixed = text[..start].strip_suffix(':').map(|before| name_start(before.len()));
        let is_prefix =
            |at: &usize| self.catalog.functions.iter().any(|known| known.name.starts_with(&text[*at..start]));
        prefixed.filter(is_prefix).unwrap_or(start)
    }

    /// All that gives a value in this scope. Where the text `has_parentheses` already, a function brings none.
    fn values(
        &self,
        scope: Scope,
        span: &Range<usize>,
        fields: &[SeenField],
        has_parentheses: bool,
    ) -> impl Iterator<Item = Completion> {
        let named = |source, name: &str| Completion::new(source, name, "", span, name.to_owned());
        let parameters = self.parameters.iter().filter(|(name, _)| is_name(name)).map(move |(name, default)| {
            let is_shown = !default.is_empty() && !is_secret_name(name) && referenced_id(default).is_none();
            let summary =
                if is_shown { format!("A parameter. By default: {default}") } else { "A parameter.".to_owned() };
            Completion { summary, ..named(Source::Parameter, name) }
        });
        let can_read = self.catalog.function(FIELD_READER).is_some_and(|reader| scope.provides(reader.scope));
        let fields = fields.iter().filter(move |_| can_read && !has_parentheses).map(|(path, kind)| {
            Completion::new(Source::Field, path, kind, span, format!("{FIELD_READER}({})", quoted(path, "'")))
        });
        let functions = self.catalog.functions.iter().filter(move |function| scope.provides(function.scope));
        let constants = self.catalog.constants.iter().filter(move |constant| {
            constant.only_in.is_none_or(|only| only == scope) && !self.parameters.contains_key(&constant.name)
        });
        parameters
            .chain(fields)
            .chain(functions.map(move |function| call(function, span, has_parentheses)))
            .chain(constants.map(move |constant| named(Source::Constant, &constant.name)))
    }
}

/// The columns that the word at the caret could become.
fn in_sql(text: &str, caret: usize, columns: &[SeenField], asked: bool) -> Vec<Completion> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    // The quote that is open at the caret, if one is.
    let open = text[..caret].char_indices().fold(None, |open, (at, letter)| match open {
        Some((_, quote)) if letter == quote => None,
        None if matches!(letter, '\'' | '"' | '`') => Some((at, letter)),
        _ => open,
    });
    let start = text[..open.map_or(caret, |(at, _)| at)].trim_end_matches(|it| is_part(it) || it == '.').len();
    let (typed, after) = (&text[start..caret], text[caret..].trim_start_matches(is_part));
    if matches!(open, Some((_, '\''))) || typed.starts_with(char::is_numeric) || (typed.is_empty() && !asked) {
        return Vec::new();
    }
    let span = start..text.len() - open.and_then(|(_, quote)| after.strip_prefix(quote)).unwrap_or(after).len();
    let completion = |(name, kind): &SeenField| Completion::new(Source::Field, name, kind, &span, name.clone());
    ranked(columns.iter().map(completion), typed, if asked { Match::Anywhere } else { Match::StartOfPart })
}

/// Leaves the caret where the first argument goes.
fn call(function: &FunctionDefinition, span: &Range<usize>, has_parentheses: bool) -> Completion {
    let (before_caret, after_caret) = match function.parameters.as_slice() {
        _ if has_parentheses => ("", ""),
        [] => ("()", ""),
        _ if takes_field_path(function, 0) => ("('", "')"),
        _ => ("(", ")"),
    };
    let (name, detail) = (&function.name, format!("({})", function.parameters.join(", ")));
    Completion {
        summary: function.summary.clone(),
        caret: name.len() + before_caret.len(),
        ..Completion::new(Source::Function, name, &detail, span, format!("{name}{before_caret}{after_caret}"))
    }
}

/// In the `preferred` quotes, unless the other kind spares escapes, as it does for `/'unit price'`.
fn quoted(text: &str, preferred: &str) -> String {
    let quote = [preferred, "\"", "'"].into_iter().find(|quote| !text.contains(quote)).unwrap_or(preferred);
    format!("{quote}{}{quote}", text.replace('\\', r"\\").replace(quote, &format!("\\{quote}")))
}

/// Where a label holds what was typed, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Whole,
    Start,
    /// After a function's prefix, a slash of a path, or the name of an input.
    StartOfPart,
    Anywhere,
}

fn ranked(candidates: impl Iterator<Item = Completion>, typed: &str, worst: Match) -> Vec<Completion> {
    // Nobody types the quotes round a name.
    let bare = |text: &str| text.replace(['\'', '"', '`', '\\'], "").to_lowercase();
    let typed = bare(typed);
    let rank = |label: &str| {
        let label = bare(label);
        let rank_at = |(at, _)| match at {
            0 if label.len() == typed.len() => Match::Whole,
            0 => Match::Start,
            _ if label[..at].ends_with([':', '/', '.']) => Match::StartOfPart,
            _ => Match::Anywhere,
        };
        label.match_indices(&typed).map(rank_at).min().filter(|rank| *rank <= worst)
    };
    let mut found: Vec<_> = candidates.filter_map(|candidate| Some((rank(&candidate.label)?, candidate))).collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, completion)| completion).collect()
}
