module user {
  requires io.github.sfnode.sfnode;
  requires java.net.http; // the jar has no descriptor to say so
}
