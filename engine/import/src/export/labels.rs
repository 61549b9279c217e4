//! What to call a type of stage that we lack. It comes from the class name alone, so it is alike in every pipeline.

pub const TRANSFORMER: &str = "com_streamsets_pipeline_spark_";
pub const SNOWFLAKE: &str = "com_streamsets_transformer_snowpark_";

/// The endings of class names, and what each says of the stage's role.
const ENDINGS: [(&str, &str); 14] = [
    ("DPushSource", " origin"),
    ("DSource", " origin"),
    ("DOrigin", " origin"),
    ("Source", " origin"),
    ("Origin", " origin"),
    ("DProcessor", ""),
    ("DTransform", ""),
    ("Processor", ""),
    ("DDestination", " destination"),
    ("DTarget", " destination"),
    ("Destination", " destination"),
    ("Target", " destination"),
    ("DExecutor", " executor"),
    ("Executor", " executor"),
];

/// Classes that people know by another name.
const KNOWN: &[(&str, &str)] = &[
    ("AzureDataWarehouseDTarget", "Azure Synapse SQL destination"),
    ("BigQueryDTarget", "Google BigQuery destination"),
    ("DataLakeGen2DTarget", "Azure Data Lake Storage Gen2 destination"),
    ("ElasticSearchDTarget", "Elasticsearch destination"),
    ("ExpressionDProcessor", "Expression Evaluator"),
    ("FieldFilterDTransform", "Field Remover"),
    ("FileWriterDDestination", "File destination"),
    ("ForceDSource", "Salesforce origin"),
    ("ForceDTarget", "Salesforce destination"),
    ("ForceLookupDProcessor", "Salesforce Lookup"),
    ("GeolocationDProcessor", "Geo IP"),
    ("GroovyDProcessor", "Groovy Evaluator"),
    ("HdfsDSource", "Hadoop FS origin"),
    ("HdfsDTarget", "Hadoop FS destination"),
    ("HttpDProcessor", "HTTP Client processor"),
    ("InfluxDTarget", "InfluxDB destination"),
    ("JavaScriptDProcessor", "JavaScript Evaluator"),
    ("JdbcDSource", "JDBC Query Consumer"),
    ("JdbcDTarget", "JDBC Producer"),
    ("JdbcMetadataDProcessor", "PostgreSQL Metadata"),
    ("JythonDProcessor", "Jython Evaluator"),
    ("KafkaDSource", "Kafka Consumer"),
    ("KafkaDTarget", "Kafka Producer"),
    ("ListPivotDProcessor", "Field Pivoter"),
    ("LocalLookupDProcessor", "Static Lookup"),
    ("MongoDBDSource", "MongoDB origin"),
    ("MongoDBDTarget", "MongoDB destination"),
    ("MqttClientDSource", "MQTT Subscriber"),
    ("MultiKafkaDSource", "Kafka Multitopic Consumer"),
    ("MysqlDSource", "MySQL Binary Log"),
    ("NullDTarget", "Trash"),
    ("OracleCDCDSource", "Oracle CDC Client"),
    ("PostgresCDCDSource", "PostgreSQL CDC Client"),
    ("RabbitDSource", "RabbitMQ Consumer"),
    ("RemoteDownloadDSource", "SFTP/FTP/FTPS Client origin"),
    ("SCDDProcessor", "Slowly Changing Dimension"),
    ("SQLEvaluatorDTransform", "Spark SQL Expression"),
    ("SQLServerCDCDSource", "SQL Server CDC Client"),
    ("SQLServerCTDSource", "SQL Server Change Tracking"),
    ("ScdDProcessor", "Slowly Changing Dimension"),
    ("SdcIpcDSource", "SDC RPC origin"),
    ("SdcIpcDTarget", "SDC RPC destination"),
    ("SelectorDTransform", "Stream Selector"),
    ("SplitterDProcessor", "Field Splitter"),
    ("StartJobDProcessor", "Start Jobs"),
    ("StartJobDSource", "Start Jobs origin"),
    ("TableJdbcDSource", "JDBC Multitable Consumer"),
    ("TensorFlowDProcessor", "TensorFlow Evaluator"),
    ("ToErrorAmazonS3DTarget", "Error records to Amazon S3"),
    ("ToErrorKafkaDTarget", "Error records to Kafka"),
    ("ToErrorOriginResponseDTarget", "Error records to the origin's response"),
    ("ToOriginResponseDTarget", "Send Response to Origin"),
];

const ACRONYMS: [&str; 10] = ["Http", "Jdbc", "Jms", "Json", "Mqtt", "Rest", "Sql", "Tcp", "Udp", "Xml"];

pub fn of(stage_name: &str) -> String {
    let class = stage_name.rsplit('_').find(|part| !part.is_empty()).unwrap_or(stage_name);
    if !stage_name.starts_with("com_streamsets_") {
        return format!("{} (custom)", spell_out(class));
    }
    let known = KNOWN.iter().find(|(name, _)| *name == class);
    let label = known.map_or_else(|| spell_out(class), |(_, label)| (*label).to_owned());
    if stage_name.starts_with(TRANSFORMER) {
        format!("{label} (Transformer)")
    } else if stage_name.starts_with(SNOWFLAKE) {
        format!("{label} (Transformer for Snowflake)")
    } else {
        label
    }
}

fn spell_out(class: &str) -> String {
    let split = |&(ending, role)| Some((class.strip_suffix(ending).filter(|stem| !stem.is_empty())?, role));
    let (stem, role) = ENDINGS.iter().find_map(split).unwrap_or((class, ""));
    let letters: Vec<_> = stem.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let starts_word =
            || !letters[at - 1].is_uppercase() || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if at > 0 && letter.is_uppercase() && starts_word() {
            spaced.push(' ');
        }
        spaced.push(*letter);
    }
    let words = spaced.split(' ').map(|word| if ACRONYMS.contains(&word) { word.to_uppercase() } else { word.into() });
    words.collect::<Vec<_>>().join(" ") + role
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_reads_as_people_say_it() {
        for (stage_name, label) in [
            ("com_streamsets_pipeline_stage_processor_jython_JythonDProcessor", "Jython Evaluator"),
            ("com_streamsets_pipeline_stage_origin_s3_AmazonS3DSource", "Amazon S3 origin"),
            ("com_streamsets_pipeline_stage_destination_s3_AmazonS3DTarget", "Amazon S3 destination"),
            ("com_streamsets_pipeline_stage_origin_tcp_TCPServerDSource", "TCP Server origin"),
            ("com_streamsets_pipeline_stage_processor_jdbclookup_JdbcLookupDProcessor", "JDBC Lookup"),
            ("com_streamsets_pipeline_spark_transform_join_JoinDTransform", "Join (Transformer)"),
            ("com_example_KafkaDSource", "Kafka origin (custom)"),
            ("Source", "Source (custom)"),
        ] {
            assert_eq!(super::of(stage_name), label);
        }
    }
}
