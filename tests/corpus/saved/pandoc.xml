<?xml version="1.0" encoding="utf-8" ?>
<!DOCTYPE article>
<article
  xmlns="http://docbook.org/ns/docbook" version="5.0"
  xmlns:xlink="http://www.w3.org/1999/xlink" >
  <info>
    <title></title>
  </info>
  <section xml:id="the-boat">
    <title>The Boat</title>
    <para>
      The <emphasis>small</emphasis> boat left the
      <link xlink:href="https://example.org/port">old harbour</link> at
      dawn, while the rest of the town was still asleep and the lamps
      along the quay were still burning. Nobody saw it go, and nobody
      thought to ask about it until the evening.<footnote>
        <para>
          So the story goes.
        </para>
      </footnote>
    </para>
    <section xml:id="café-crew">
      <title>Café &amp; crew</title>
      <itemizedlist spacing="compact">
        <listitem>
          <para>
            Zoë steered
          </para>
        </listitem>
        <listitem>
          <para>
            Un<emphasis role="strong">believ</emphasis>able weather
          </para>
        </listitem>
      </itemizedlist>
      <informaltable>
        <tgroup cols="2">
          <colspec align="left" />
          <colspec align="left" />
          <thead>
            <row>
              <entry>
                Name
              </entry>
              <entry>
                Job
              </entry>
            </row>
          </thead>
          <tbody>
            <row>
              <entry>
                Ann
              </entry>
              <entry>
                Cook
              </entry>
            </row>
          </tbody>
        </tgroup>
      </informaltable>
      <blockquote>
        <para>
          It came back in May.
        </para>
      </blockquote>
    </section>
  </section>
</article>
