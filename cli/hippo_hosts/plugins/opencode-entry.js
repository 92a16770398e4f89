// OpenCode loads only the files that lie directly in this folder.
export { HippoMesh } from "./hippo-mesh/index.js";
