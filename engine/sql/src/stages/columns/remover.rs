//! The Column Remover processor.

use fancy_regex::RegexBuilder;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role};

use crate::fault::{Fault, Result};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Removes columns, or keeps only some.
///
/// The columns that are left stay in their order.
#[derive(Form)]
pub struct ColumnRemover {
    /// What becomes of the columns that are chosen.
    #[setting(tab = "Columns", default = "remove")]
    action: Action,
    /// How they are chosen.
    #[setting(label = "Choose by", default = "name")]
    by: By,
    /// It is no fault if one that is to be removed is not there.
    #[setting(required, when(by = "name"))]
    columns: Vec<ColumnName>,
    /// A column that any of them fits is chosen. Case does not count.
    #[setting(required, when(by = ["prefix", "suffix", "part", "pattern"]))]
    texts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Action {
    Remove,
    #[choice(label = "Keep, and remove the others")]
    Keep,
}

#[derive(Clone, Copy, Choice)]
enum By {
    Name,
    Prefix,
    Suffix,
    #[choice(label = "Part of the name")]
    Part,
    #[choice(label = "Regular expression")]
    Pattern,
}

impl SqlStage for ColumnRemover {
    const ABOUT: About = about(
        "column_remover",
        "Column Remover",
        Role::Processor,
        icondata_lu::LuEraser,
        &[
            "com_streamsets_pipeline_spark_transform_fieldfilter_FieldFilterDTransform",
            "com_streamsets_transformer_snowpark_processor_field_remover_FieldRemoverDProcessor",
        ],
    );

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            from.same_choice("action", "filterOperation", "REMOVE");
            let ways = [
                ("NAMED", "name"),
                ("PREFIX", "prefix"),
                ("SUFFIX", "suffix"),
                ("CONTAINS", "part"),
                ("REGEX", "pattern"),
            ];
            match from.choice("by", "filterCriteria", "NAMED", &ways).as_str() {
                "PREFIX" => from.list("texts", "prefixes"),
                "SUFFIX" => from.list("texts", "suffixes"),
                "CONTAINS" => from.list("texts", "contains"),
                "REGEX" => from.list("texts", "regexes"),
                _ => from.list("columns", "fields"),
            }
        });
    }

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        let (input, keeps) = (&inputs[0], self.action == Action::Keep);
        let mut chosen = match keeps {
            true => input.names(&self.columns, "columns")?,
            false => self.columns.iter().filter_map(|name| Some(input.find(&name.0)?.name.clone())).collect(),
        };
        for (at, text) in self.texts.iter().enumerate() {
            let pattern = match (self.by, fancy_regex::escape(text)) {
                (By::Pattern, _) => format!("^(?:{text})$"),
                (By::Prefix, text) => format!("^{text}"),
                (By::Suffix, text) => format!("{text}$"),
                (By::Part | By::Name, text) => text.into_owned(),
            };
            let pattern = RegexBuilder::new(&pattern).case_insensitive(true).build();
            let pattern = pattern
                .map_err(|error| Fault::at(format!("texts[{at}]"), format!("It is no regular expression: {error}.")))?;
            chosen.extend(input.relation.names.iter().filter(|name| pattern.is_match(name).unwrap_or(false)).cloned());
        }
        let left = input.relation.only(input.relation.names.iter().filter(|name| chosen.contains(name) == keeps));
        if left.names.is_empty() { Err(Fault::at("action", "No column would be left.")) } else { Ok(left.into()) }
    }
}
