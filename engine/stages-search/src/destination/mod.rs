//! The Elasticsearch destination: its settings, and their StreamSets mapping.

mod action;
mod bulk;

use millrace_record::expression::Expression;
use millrace_record::java::time_zone;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Logic, PathTemplate, Role, SettingError, StageType,
};

use self::action::{Actions, Operation, Unknown};
use self::bulk::BulkWriter;
use crate::connection::{Cluster, Parameter};

/// Writes records as documents to Elasticsearch or OpenSearch.
///
/// `sdc.operation.type` chooses a record's operation: 1 creates, 2 deletes, 3 updates, 4 indexes and 8 merges. A
/// document that the cluster refuses becomes an error record, and the others are written. What it is too busy to take
/// is sent again, in order.
///
/// After a crash, the records since the last checkpoint are written again. Give each an ID, and that changes nothing.
#[derive(Form)]
pub struct SearchDestination {
    #[setting(flatten, tab = "Elasticsearch")]
    cluster: Connected<Cluster>,
    /// An index, an alias or a data stream. It can use the time, through `YYYY()`, `MM()`, `DD()` and `hh()`, and
    /// values of the record.
    #[setting(tab = "Documents", required, example = "orders-${YYYY()}.${MM()}")]
    index: PathTemplate,
    /// If this is blank, the cluster makes one up. Only Index and Create can do without.
    #[setting(label = "Document ID", example = "${record:value('/id')}")]
    id: Option<Expression>,
    /// For a record that does not name one. A data stream takes only Create.
    #[setting(default = "index")]
    operation: Operation,
    /// What becomes of a record whose operation is not known.
    #[setting(default = "error", advanced)]
    unknown_operation: Unknown,
    /// Picks a document's shard, in place of its ID.
    #[setting(advanced, example = "${record:value('/customer')}")]
    routing: Option<Expression>,
    /// The date that picks a record's index. If this is blank, it is the time of writing.
    #[setting(advanced, example = "${record:value('/created')}")]
    time_basis: Option<Expression>,
    /// The zone of the time in an index's name. If this is blank, it is the pipeline's.
    #[setting(advanced, example = "Europe/Berlin")]
    time_zone: String,
    /// For each bulk request, such as `pipeline` or `refresh`.
    #[setting(advanced)]
    parameters: Vec<Parameter>,
}

impl StageType for SearchDestination {
    const ABOUT: About = About {
        stage_type: "elasticsearch_destination",
        label: "Elasticsearch Writer",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSearchCheck,
        streamsets: &[
            "com_streamsets_pipeline_stage_destination_elasticsearch_ElasticSearchDTarget",
            "com_streamsets_pipeline_stage_destination_elasticsearch_ToErrorElasticSearchDTarget",
        ],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep the latest version of each order",
        settings: "
url: https://search.example.com:9200
index: orders
id: ${record:value('/id')}",
        input: r#"
{"id": 1, "state": "placed"}
{"id": 1, "state": "paid"}"#,
        outputs: &[r#"{"id": 1, "state": "paid"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Cluster>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["elasticSearchConfig.connection.", "elasticSearchConfig.", "elasticSearchConfigBean."], |from| {
            Cluster::translate(from);
            Parameter::translate(from);
            from.text("index", "indexTemplate", "");
            from.text("id", "docIdTemplate", "");
            from.text("routing", "routingTemplate", "");
            from.text("time_zone", "timeZoneID", "UTC");
            if from.get_text("timeDriver", "").replace(' ', "") != "${time:now()}" {
                from.text("time_basis", "timeDriver", "");
            }
            let creates = from.has("docIdTemplate") && !from.get_flag("upsert", true);
            from.same_choice("operation", "defaultOperation", if creates { "CREATE" } else { "INDEX" });
            let actions = [("DISCARD", "discard"), ("SEND_TO_ERROR", "error"), ("USE_DEFAULT", "use_default")];
            from.choice("unknown_operation", "unsupportedAction", "DISCARD", &actions);
            if !matches!(from.get_text("typeTemplate", "").as_str(), "" | "_doc") {
                from.harmless("A mapping type, which Elasticsearch has not had since version 7", "typeTemplate");
            }
            if from.has("parentIdTemplate") {
                from.unsupported("The parent ID of an Elasticsearch document", "parentIdTemplate");
            }
            if from.get_text("rawAdditionalProperties", "").contains(':') {
                from.unsupported("Additional properties of an Elasticsearch action", "rawAdditionalProperties");
            }
            if !from.get_text("charset", "UTF-8").eq_ignore_ascii_case("UTF-8") {
                from.unsupported("A charset other than UTF-8 for Elasticsearch", "charset");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        if self.id.is_none() && self.operation.needs_id() {
            return Err(SettingError::new("id", "This operation needs a document ID.").with_code("ELASTICSEARCH_19"));
        }
        let zone = match self.time_zone.as_str() {
            "" => context.environment.time_zone.clone(),
            id => time_zone(id).map_err(|error| SettingError::new("time_zone", error))?,
        };
        let Self { cluster, index, id, operation, unknown_operation, routing, time_basis, parameters, .. } = self;
        let actions = Actions { index: index.0, id, routing, operation, unknown_operation, time_basis, zone };
        let (client, parameters) = (cluster.0.client()?, Parameter::pairs(parameters));
        Ok(Logic::Destination(Box::new(BulkWriter { client, actions, parameters, context: context.clone() })))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Cluster::index(given, &given.text("index")).written()]
    }
}
