export { verifyBundle, verifyLedger } from "./ledger.js";
export { verifyInclusion, verifyProof } from "./proof.js";
export { createRecount } from "./recount.js";
export { openBundle } from "./zip.js";
