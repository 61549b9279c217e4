# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Apache Spark: a standalone master, one worker and a Connect server, which asks for the token "millrace-tests".

install_spark() {
  from_conda spark python=3.11 pyspark=4.1.2 openjdk=17
}

start_spark() {
  local data=$1 port=$2 home="$tools/spark/lib/python3.11/site-packages/pyspark" master
  master=$(free_port)
  local spark=(env -C "$data" JAVA_HOME="$tools/spark/lib/jvm" SPARK_HOME="$home" SPARK_LOCAL_IP=127.0.0.1
    SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_DIRS="$data")
  # Short runs on few cores are over before the optimising compiler has paid for itself.
  local haste=${SPARK_JVM_OPTIONS--XX:TieredStopAtLevel=1}
  launch KILL "${spark[@]}" "$home/bin/spark-class" -Dspark.master.rest.enabled=false \
    org.apache.spark.deploy.master.Master --host 127.0.0.1 --port "$master" --webui-port 0
  await is_listening "$master"
  # On TERM, it ends its executor too.
  launch TERM "${spark[@]}" "$home/bin/spark-class" org.apache.spark.deploy.worker.Worker --host 127.0.0.1 \
    --webui-port 0 -c 2 -m 2g -d "$data/work" "spark://127.0.0.1:$master"
  launch KILL "${spark[@]}" SPARK_CONNECT_AUTHENTICATE_TOKEN=millrace-tests "$home/bin/spark-submit" \
    --master "spark://127.0.0.1:$master" --class org.apache.spark.sql.connect.service.SparkConnectServer \
    --driver-java-options "$haste" --conf "spark.executor.extraJavaOptions=$haste" \
    --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=2 --conf spark.executor.memory=1500m \
    --conf spark.connect.grpc.binding.address=127.0.0.1 --conf "spark.connect.grpc.binding.port=$port" spark-internal
  await is_listening "$port"
  export MILLRACE_TEST_SPARK="sc://127.0.0.1:$port"
}
