const { default: Sequencer } = require("@jest/test-sequencer");

const ORDER = [/install\.engine/, /healing\.engine|contract/, /\.engine\./, /./];
const rank = ({ path }) => ORDER.findIndex((pattern) => pattern.test(path));

/** Without timings from an earlier run jest goes by file size, and a long file that starts last leaves cores idle. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rank(a) - rank(b));
  }
};
