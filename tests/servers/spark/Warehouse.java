import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.Executors;
import javax.security.sasl.AuthenticationException;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.hive.thriftserver.HiveThriftServer2;
import org.apache.spark.sql.hive.thriftserver.ui.HiveThriftServer2EventManager;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * A Hive Metastore and three Spark Thrift Servers in one JVM, which starts far faster than four.
 * The one argument is the first of five ports, all on loopback.
 */
public class Warehouse {
  private static final String HOST = "127.0.0.1";

  /** The one login of the server that asks for a password. */
  public static class Login implements PasswdAuthenticationProvider {
    @Override
    public void Authenticate(String user, String password) throws AuthenticationException {
      if (!user.equals("reader") || !password.equals(System.getenv("WAREHOUSE_PASSWORD"))) {
        throw new AuthenticationException("wrong user or password");
      }
    }
  }

  /** Starts the servers, which then keep the JVM alive. */
  public static void main(String[] arguments) throws Exception {
    // Otherwise the servers that did start would keep a failed JVM alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    int port = Integer.parseInt(arguments[0]);
    startMetastore(port);

    System.setProperty("hive.metastore.uris", "thrift://" + HOST + ":" + port);
    System.setProperty("hive.server2.thrift.bind.host", HOST);
    System.setProperty("hive.server2.custom.authentication.class", Login.class.getName());
    SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate();
    // Spark's own way to start would embed a second metastore, and two in a JVM keep resetting
    // each other's connections.
    HiveThriftServer2.eventManager_$eq(new HiveThriftServer2EventManager(spark.sparkContext()));
    startQueryServer(spark, port + 1, Map.of());
    startQueryServer(spark, port + 2, Map.of("hive.server2.authentication", "NOSASL"));
    startQueryServer(spark, port + 3, Map.of(
        "hive.server2.authentication", "CUSTOM",
        "hive.server2.use.SSL", "true",
        "hive.server2.keystore.path", "keys.p12",
        "hive.server2.keystore.password", System.getenv("WAREHOUSE_PASSWORD")));
    acceptScripts(spark, port + 4);
  }

  /** Hive's own main method would listen on every interface. */
  private static void startMetastore(int port) throws Exception {
    var handler = HiveMetaStore.newRetryingHMSHandler("metastore", new HiveConf(), false);
    var options = new TThreadPoolServer.Args(new TServerSocket(new InetSocketAddress(HOST, port)));
    var server = new TThreadPoolServer(options.processor(new TSetIpAddressProcessor<>(handler)));
    new Thread(server::serve).start();
  }

  private static void startQueryServer(SparkSession spark, int port, Map<String, String> settings) {
    HiveConf conf = new HiveConf();
    conf.setInt("hive.server2.thrift.port", port);
    settings.forEach(conf::set);
    HiveThriftServer2 server = new HiveThriftServer2(spark);
    server.init(conf);
    server.start();
  }

  /** How tests make their tables, since Veinway only reads: a POST of statements between `;`s. */
  private static void acceptScripts(SparkSession spark, int port) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress(HOST, port), 0);
    server.createContext("/", exchange -> {
      String script = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      String fault = "";
      try {
        SparkSession session = spark.newSession();
        for (String statement : script.split(";")) {
          if (!statement.isBlank()) {
            session.sql(statement).collect();
          }
        }
      } catch (Throwable error) {
        fault = error.toString();
      }
      exchange.sendResponseHeaders(fault.isEmpty() ? 200 : 400, 0);
      exchange.getResponseBody().write(fault.getBytes(StandardCharsets.UTF_8));
      exchange.close();
    });
    // On the accepting thread, a slow script would get waiting connections closed as idle.
    server.setExecutor(Executors.newSingleThreadExecutor());
    server.start();
  }
}
