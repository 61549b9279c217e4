//! The body of each search.
//!
//! A query's own bound on the offset field holds only until something has been read, since `gt` would pass over the
//! documents that share the last value. From then on the search has a bound of ours, and the offset knows the repeats.

use std::sync::Arc;
use std::time::Duration;

use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError, json};

use super::offset::Offset;

/// What `${OFFSET}` is until the query has been parsed. No JSON holds it.
const PLACE: &str = "\0";
const LOWER_BOUNDS: [&str; 3] = ["gt", "gte", "from"];

pub struct QueryText(String);

pub struct Increment {
    pub field: String,
    pub initial: String,
    pub look_back: i64,
    pub interval: Duration,
}

/// How the offset field is sorted and compared.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FieldKind {
    Date,
    Other,
}

pub struct Query {
    body: Json,
    has_place: bool,
    pub increment: Option<Increment>,
}

impl Setting for QueryText {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        let mut context = context.clone();
        let places = ["OFFSET", "offset"].map(|name| (name.to_owned(), PLACE.to_owned()));
        Arc::make_mut(&mut context.environment.parameters).extend(places);
        String::read(value, kind, &context).map(Self)
    }
}

impl Query {
    pub fn new(QueryText(text): QueryText, increment: Option<Increment>, size: usize) -> Result<Self, SettingError> {
        let invalid = |message: String| SettingError::new("query", message).with_code("ELASTICSEARCH_41");
        let (places, quoted) = (text.matches(PLACE).count(), Json::from(PLACE).to_string());
        let text = text.replace(&format!("\"{PLACE}\""), PLACE).replace(PLACE, &quoted);
        let mut body: Json =
            serde_json::from_str(&text).map_err(|error| invalid(format!("It is not JSON: {error}.")))?;
        let fields = body.as_object_mut().ok_or_else(|| invalid("It must be a JSON object.".to_owned()))?;
        fields.insert("size".to_owned(), size.into());
        let field = increment.as_ref().map(|increment| increment.field.as_str());
        if field.map_or(0, |field| bind(&mut body["query"].clone(), field, None)) != places {
            let message = "In incremental mode, ${OFFSET} can be `gt` or `gte` in a range on the offset field. It \
                           has no other use.";
            return Err(SettingError::new("query", message).with_code("ELASTICSEARCH_25"));
        }
        Ok(Self { body, has_place: places > 0, increment })
    }

    /// Whether hits would have their `sort` even without ours.
    pub fn has_own_sort(&self) -> bool {
        self.body.get("sort").is_some()
    }

    pub fn body(&self, offset: &Offset, kind: FieldKind) -> Json {
        let mut body = self.body.clone();
        let Some(Increment { field, initial, .. }) = &self.increment else { return body };
        let mut query = body.get("query").cloned().unwrap_or_else(|| json!({"match_all": {}}));
        let initial = Some(offset.start.as_deref().unwrap_or(initial)).filter(|initial| !initial.is_empty());
        let from_initial = |bound: &str| initial.map(|initial| json!({"range": {field: {bound: initial}}}));
        let from = |value: Json| match kind {
            FieldKind::Date => json!({"range": {field: {"gte": value, "format": "epoch_millis"}}}),
            FieldKind::Other => json!({"range": {field: {"gte": value}}}),
        };
        let mut filters = vec![json!({"exists": {"field": field}})];
        if offset.floor.is_null() {
            bind(&mut query, field, initial);
            filters.extend(from_initial("gte").filter(|_| !self.has_place));
        } else {
            bind(&mut query, field, None);
            filters.push(from(offset.floor.clone()));
            // An initial offset such as `now-1d` moves on, so it binds only what lies before the first document.
            let early = offset.first.zip(from_initial(if self.has_place { "gt" } else { "gte" }));
            filters.extend(early.map(|(first, early)| json!({"bool": {"should": [early, from(first.into())]}})));
        }
        body["query"] = json!({"bool": {"must": query, "filter": filters}});
        body["sort"] = match kind {
            // Nanoseconds then sort as milliseconds too.
            FieldKind::Date => json!([{field: {"order": "asc", "numeric_type": "date", "unmapped_type": "date"}}]),
            FieldKind::Other => json!([{field: {"order": "asc"}}]),
        };
        body["track_scores"] = true.into();
        body
    }
}

/// Puts the value in each place that is a lower bound on the field, or else null, which is no bound. It tells how many.
fn bind(query: &mut Json, field: &str, value: Option<&str>) -> usize {
    let mut count = 0;
    if let Some(Json::Object(bounds)) = query.get_mut("range").and_then(|range| range.get_mut(field)) {
        for name in LOWER_BOUNDS {
            if bounds.get(name).is_some_and(|bound| bound == PLACE) {
                count += 1;
                bounds.insert(name.to_owned(), value.into());
            }
        }
    }
    match query {
        Json::Object(clauses) => count + clauses.values_mut().map(|it| bind(it, field, value)).sum::<usize>(),
        Json::Array(clauses) => clauses.iter_mut().map(|it| bind(it, field, value)).sum(),
        _ => 0,
    }
}
