//! Field Zip.

use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

use super::OnFault;

/// Pairs the items of two lists by their position.
///
/// Each pair is a map, in which an item is named after its list, or after its own key if it comes from a list-map. The
/// two lists stay in the record.
///
/// Unless you choose otherwise, a record is an error if a field is missing (ZIP_01), if it is neither a LIST nor a
/// LIST_MAP (ZIP_00), or if the lengths differ (ZIP_02). It is always an error if both items of a pair would have one
/// name (ZIP_03), or if the map or list that is to hold the pairs does not exist (ZIP_04).
#[derive(Form)]
pub struct FieldZip {
    /// The lists to pair.
    #[setting(tab = "Zip", default = json!([{}]))]
    zips: Vec<Row>,
    /// Makes each pair a list of two values rather than a map.
    values_only: bool,
    /// What to do when one list is longer.
    #[setting(label = "If the lengths differ", default = "to_error")]
    on_uneven: Uneven,
    /// What to do when a field is missing or is not a list. Going on passes the record with nothing zipped.
    #[setting(label = "If a list is missing", default = "to_error")]
    on_missing: OnFault,
}

#[derive(Form)]
struct Row {
    /// The path of one list.
    #[setting(required, example = "/skus")]
    first: FieldPath,
    /// The path of the other.
    #[setting(required, example = "/counts")]
    second: FieldPath,
    /// Where the list of pairs goes.
    #[setting(required, default = "/zipped")]
    to: FieldPath,
}

#[derive(Clone, Copy, Choice)]
enum Uneven {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Pair the extra items with null")]
    Pad,
    #[choice(label = "Leave the extra items out")]
    Cut,
}

impl StageType for FieldZip {
    const ABOUT: About = About {
        stage_type: "field_zip",
        label: "Field Zip",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuColumns2,
        streamsets: &["com_streamsets_pipeline_stage_processor_zip_FieldZipDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Pair products with their counts",
        settings: "
zips:
  - {first: /sku, second: /count, to: /lines}",
        input: r#"{"sku": ["A", "B"], "count": [4, 1]}"#,
        outputs: &[
            r#"{"sku": ["A", "B"], "count": [4, 1], "lines": [{"sku": "A", "count": 4}, {"sku": "B", "count": 1}]}"#,
        ],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["fieldZipConfigBean."], |from| {
            from.table("zips", "fieldZipConfigs", |row| {
                row.text("first", "firstField", "");
                row.text("second", "secondField", "");
                row.text("to", "zippedFieldPath", "/zipped");
            });
            from.flag("values_only", "valuesOnly", false);
            from.set("on_uneven", "cut");
            from.same_choice("on_missing", "onStagePreConditionFailure", "TO_ERROR");
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for FieldZip {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        match self.zips.iter().try_for_each(|row| row.sides(record).map(drop)) {
            Ok(()) => self.zips.iter().try_for_each(|row| self.zip(row, record)),
            Err(error) if self.on_missing == OnFault::ToError => Err(error),
            Err(_) => Ok(()),
        }
    }
}

impl FieldZip {
    fn zip(&self, row: &Row, record: &mut Record) -> Result<(), RecordError> {
        let sides = row.sides(record)?;
        let [first, second] = sides.each_ref().map(Side::len);
        let length = match self.on_uneven {
            Uneven::ToError if first != second => {
                let message = format!("{} has a length of {first}, but {} of {second}.", row.first, row.second);
                return Err(RecordError::new("ZIP_02", message));
            }
            Uneven::ToError | Uneven::Cut => first.min(second),
            Uneven::Pad => first.max(second),
        };
        let pairs = (0..length).map(|at| self.pair(&sides, at)).collect::<Result<Vec<_>, _>>()?;
        let mut attributes = Vec::new();
        for at in (0..length).filter(|_| record.has_field_attributes()) {
            for (half, side) in sides.iter().enumerate() {
                let step = if self.values_only { Step::Index(half) } else { Step::Key(side.item(at).0) };
                let carried = record.attributes_within(&side.path.child(Step::Index(at)));
                attributes.push((row.to.child(Step::Index(at)).child(step), carried));
            }
        }
        record.set(&row.to, pairs.into()).map_err(|error| RecordError::new("ZIP_04", format!("{error}.")))?;
        attributes.iter().for_each(|(path, carried)| record.attach(path, carried));
        Ok(())
    }

    fn pair(&self, sides: &[Side; 2], at: usize) -> Result<Value, RecordError> {
        let items = sides.each_ref().map(|side| side.item(at)).map(|(name, item)| (name, item.cloned().into()));
        match &items {
            _ if self.values_only => Ok(Value::List(items.map(|(_, item)| item).into())),
            [(one, _), (other, _)] if one == other => {
                let message = format!("Both items of a pair would be named `{one}`. Rename one, or zip values only.");
                Err(RecordError::new("ZIP_03", message))
            }
            _ => Ok(Map::from_iter(items).into()),
        }
    }
}

impl Row {
    fn sides<'a>(&'a self, record: &'a Record) -> Result<[Side<'a>; 2], RecordError> {
        let find = |path: &'a FieldPath| {
            let absent = || RecordError::new("ZIP_01", format!("The record has no {path} to zip."));
            record.get(path).map(|list| Side { path, list, name: list_name(path) }).ok_or_else(absent)
        };
        let sides = [find(&self.first)?, find(&self.second)?];
        match sides.iter().find(|side| !matches!(side.list.value_type(), Type::List | Type::ListMap)) {
            Some(Side { path, list, .. }) => {
                let message = format!("{path} is a {}. Only a LIST or a LIST_MAP can be zipped.", list.value_type());
                Err(RecordError::new("ZIP_00", message))
            }
            None => Ok(sides),
        }
    }
}

/// The last key of a path, with the indexes after it.
fn list_name(path: &FieldPath) -> CompactString {
    path.steps().iter().fold(CompactString::default(), |name, step| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => format!("{name}[{index}]").into(),
    })
}

struct Side<'a> {
    path: &'a FieldPath,
    list: &'a Value,
    name: CompactString,
}

impl Side<'_> {
    fn len(&self) -> usize {
        self.list.children().count()
    }

    fn item(&self, at: usize) -> (CompactString, Option<&Value>) {
        let key = self.list.as_map().and_then(|map| map.get_index(at)).map(|(key, _)| key);
        (key.unwrap_or(&self.name).clone(), self.list.at(&[Step::Index(at)]))
    }
}
