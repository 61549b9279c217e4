//! The Column Renamer processor.

use fancy_regex::{NoExpand, RegexBuilder};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role, json};

use crate::dialect::{Dialect, is_word};
use crate::fault::{Fault, Result};
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Renames columns, one at a time or by a rule.
///
/// Each rule sees the names that those above it have made.
#[derive(Form)]
pub struct ColumnRenamer {
    /// They are applied in order.
    #[setting(tab = "Rules", required, default = [json!({"column": "", "to": ""})])]
    rules: Vec<Rule>,
}

#[derive(Form)]
struct Rule {
    /// What it does.
    #[setting(default = "one")]
    kind: Kind,
    /// Its name until now.
    #[setting(required, when(kind = "one"), example = "cust_nm")]
    column: ColumnName,
    /// What is looked for in each name.
    #[setting(required, when(kind = ["prefix", "suffix", "part", "pattern"]), example = "o_")]
    find: String,
    /// The new name, or what takes the place of what is found. For a regular expression, `$1` is its first group.
    #[setting(when(kind = ["one", "prefix", "suffix", "part", "pattern"]), example = "customer")]
    to: String,
    /// Whether capitals count in what is looked for.
    #[setting(advanced, when(kind = ["prefix", "suffix", "part", "pattern"]))]
    match_case: bool,
}

#[derive(Clone, Copy, Choice)]
enum Kind {
    #[choice(label = "Rename one column")]
    One,
    #[choice(label = "Replace a prefix")]
    Prefix,
    #[choice(label = "Replace a suffix")]
    Suffix,
    #[choice(label = "Replace text anywhere")]
    Part,
    #[choice(label = "Replace a regular expression")]
    Pattern,
    #[choice(label = "All to capitals")]
    Upper,
    #[choice(label = "All to small letters")]
    Lower,
}

impl SqlStage for ColumnRenamer {
    const ABOUT: About = about(
        "column_renamer",
        "Column Renamer",
        Role::Processor,
        icondata_lu::LuPencilLine,
        &[
            "com_streamsets_transformer_snowpark_processor_field_renamer_FieldRenamerDProcessor",
            "com_streamsets_pipeline_spark_transform_fieldrenamer_FieldRenamerDTransform",
        ],
    );
    const BLAMED: &'static str = "rules";

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "config."], |from| from.table("rules", "rules", Rule::translate));
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let mut renamed = inputs[0].clone();
        for (at, rule) in self.rules.iter().enumerate() {
            rule.apply(&mut renamed, planner.dialect)
                .map_err(|fault| Fault { field: format!("rules[{at}].{}", fault.field), ..fault })?;
        }
        let rows = &inputs[0].relation;
        let items =
            rows.names.iter().zip(renamed.columns).map(|(old, new)| Item::new(planner.dialect.name(old), new.name));
        Ok(rows.select(items.collect()).into())
    }
}

impl Rule {
    fn translate(row: &mut Translation) {
        let kinds = [
            ("SIMPLE_REPLACE", "one"),
            ("REMOVE_PREFIX", "prefix"),
            ("REMOVE_SUFFIX", "suffix"),
            ("REMOVE_ANYWHERE", "part"),
            ("CHAR_REPLACE", "part"),
            ("REGEX_REPLACE", "pattern"),
        ];
        row.set("match_case", !row.get_flag("caseInsensitive", true));
        match row.choice("kind", "renameType", "SIMPLE_REPLACE", &kinds).as_str() {
            "SIMPLE_REPLACE" => {
                row.text("column", "field", "");
                row.text("to", "replacement", "");
            }
            "CHAR_REPLACE" | "REGEX_REPLACE" => {
                row.text("find", "searchPattern", "");
                row.text("to", "replacePattern", "");
            }
            "CONVERT_CASE" => match row.get_text("caseType", "UPPER_CASE").as_str() {
                "TITLE_CASE" => row.unsupported("Renaming columns to title case", "caseType"),
                case => row.set("kind", if case == "LOWER_CASE" { "lower" } else { "upper" }),
            },
            _ => row.text("find", "removeText", ""),
        }
    }

    /// It changes only the names of `stream`'s columns.
    fn apply(&self, stream: &mut Stream, dialect: Dialect) -> Result<()> {
        let literal = fancy_regex::escape(&self.find);
        let pattern = match self.kind {
            Kind::Prefix => format!("^{literal}"),
            Kind::Suffix => format!("{literal}$"),
            Kind::Pattern => self.find.clone(),
            Kind::Part | Kind::One | Kind::Upper | Kind::Lower => literal.into_owned(),
        };
        let unfit =
            |error: fancy_regex::Error| Fault::at("find", format!("It is no usable regular expression: {error}."));
        let pattern = RegexBuilder::new(&pattern).case_insensitive(!self.match_case).build().map_err(unfit)?;
        let one = matches!(self.kind, Kind::One).then(|| stream.column(&self.column, "column").cloned()).transpose()?;
        for column in &mut stream.columns {
            let replaced = match self.kind {
                Kind::One if one.as_ref() == Some(column) => dialect.stored_name(&self.to),
                Kind::One => continue,
                Kind::Upper => column.name.to_uppercase(),
                Kind::Lower => column.name.to_lowercase(),
                Kind::Pattern => folded(
                    &column.name,
                    &pattern.try_replacen(&column.name, 0, self.to.as_str()).map_err(unfit)?,
                    dialect,
                ),
                _ => folded(
                    &column.name,
                    &pattern.try_replacen(&column.name, 0, NoExpand(&self.to)).map_err(unfit)?,
                    dialect,
                ),
            };
            if replaced.is_empty() {
                return Err(Fault::at("to", format!("`{}` would be left with no name.", column.name)));
            }
            column.name = replaced;
        }
        Ok(())
    }
}

/// A name that SQL found without quotes is still found so.
fn folded(old: &str, new: &str, dialect: Dialect) -> String {
    if is_word(new) && dialect.stored_name(old) == old { dialect.stored_name(new) } else { new.to_owned() }
}
