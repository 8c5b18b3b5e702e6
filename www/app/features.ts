// The page's features, one a line. Their tabs, lists, menu items and buttons appear in this order.
import '../features/inputs';
import '../features/steps';
import '../features/blocked';
import '../features/problems';
import '../features/search';
import '../features/overview';
import '../features/passes';
import '../features/devices';
import '../features/cost';
import '../features/weights';
import '../features/run';
import '../features/cut';
import '../features/export';
import '../features/link';
import '../features/compare';
import '../features/verify';
import '../features/offline';
